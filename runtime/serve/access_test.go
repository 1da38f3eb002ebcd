package serve

import (
	"errors"
	"strings"
	"testing"

	"github.com/reseed/reseed/runtime/serve/host"
)

const token = "0123456789abcdef"

// These addresses are only checked, never opened.
func TestOtherAddressesNeedAToken(t *testing.T) {
	for _, address := range []string{":8080", "0.0.0.0:8080", "[::]:8080", "192.0.2.1:80", "robot.example:80", "localhost.example:80"} {
		if _, err := CheckAddress(address, ""); !errors.Is(err, ErrNeedsToken) {
			t.Errorf("%s without a token: %v", address, err)
		}
		if got, err := CheckAddress(address, token); got != address || err != nil {
			t.Errorf("%s with a token: %q, %v", address, got, err)
		}
	}
	for address, want := range map[string]string{"127.0.0.1:0": "127.0.0.1:0", "[::1]:80": "[::1]:80", "LocalHost:80": "127.0.0.1:80", "8080": ""} {
		if got, _ := CheckAddress(address, ""); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestToken(t *testing.T) {
	s := newServer(t, Options{Token: token}, host.Limits{}, "abcds")
	routes := []string{"GET /metrics"}
	for _, r := range s.routes() {
		routes = append(routes, strings.Replace(r.pattern, "{session}", "s", 1))
	}
	for _, route := range routes {
		for _, header := range []string{"", "Bearer", token, "Bearer " + token[1:], "Basic " + token} {
			call(t, s, route, "", "Authorization", header).want(t, 401, "unauthorized", "Bearer")
		}
	}
	named := newRequest("POST /v1/predict", story1, "Authorization", "bearer "+token)
	named.Host = "robot.example"
	send(t, s, named).wantFacing(t, "east")
	for _, open := range []string{"GET /", "GET /playground/app.js", "GET /openapi.yaml", "GET /healthz"} {
		call(t, s, open, "").want(t, 200, "", "")
	}
	for _, weak := range []string{"secret", token + " " + token} {
		if _, err := New(s.host, Options{Token: weak}); err == nil {
			t.Errorf("the token %q was accepted", weak)
		}
	}
}

func TestOtherPagesAreRefused(t *testing.T) {
	s := abcds(t)
	for _, headers := range [][]string{
		{"Origin", "https://pages.example"}, {"Origin", "http://127.0.0.1:3000"}, {"Origin", "null"},
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
	} {
		for _, route := range []string{"POST /v1/sessions", "GET /v1/models", "GET /metrics"} {
			e := call(t, s, route, "", headers...).want(t, 403, "forbidden", "other web pages")
			if e.Header().Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s lets another page read its reply", route)
			}
		}
	}
	call(t, s, "POST /v1/predict", story1, "Origin", "http://127.0.0.1:8080", "Sec-Fetch-Site", "same-origin").wantFacing(t, "east")
	if page := call(t, s, "GET /", "", "Sec-Fetch-Site", "cross-site").want(t, 200, "", ""); !strings.Contains(page.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'") {
		t.Error("a link to the playground must work, and a frame must not")
	}
	for name, status := range map[string]int{"pages.example:8080": 403, "127.0.0.1.example": 403, "localhost:8080": 200, "[::1]:8080": 200} {
		r := newRequest("GET /v1/models", "", "Sec-Fetch-Site", "same-origin")
		if r.Host = name; send(t, s, r).Code != status {
			t.Errorf("the host %s: want status %d", name, status)
		}
	}
}
