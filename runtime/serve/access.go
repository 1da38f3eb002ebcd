package serve

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/reseed/reseed/runtime/serve/host"
)

// ErrNeedsToken is CheckAddress's refusal.
var ErrNeedsToken = errors.New("other machines could reach this address, so it needs a token")

// CheckAddress returns the address to listen on, or an error if other machines could call it without a token.
func CheckAddress(address, token string) (string, error) {
	name, port, err := net.SplitHostPort(address)
	switch {
	case err != nil:
		return "", fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:8080", address)
	case strings.EqualFold(name, "localhost"): // whatever a resolver would make of it
		return net.JoinHostPort("127.0.0.1", port), nil
	case token == "" && !isLoopback(name):
		return "", fmt.Errorf("%s: %w", address, ErrNeedsToken)
	}
	return address, nil
}

func isLoopback(name string) bool {
	ip, err := netip.ParseAddr(name)
	return err == nil && ip.IsLoopback() || strings.EqualFold(name, "localhost")
}

func checkToken(token string) error {
	if token != "" && (len(token) < MinTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })) {
		return fmt.Errorf("a token needs at least %d characters, all visible ASCII", MinTokenLength)
	}
	return nil
}

var safetyHeaders = http.Header{
	"Content-Security-Policy":      {"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
	"Cross-Origin-Resource-Policy": {"same-origin"},
	"X-Content-Type-Options":       {"nosniff"},
	"Cache-Control":                {"no-store"},
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, values := range safetyHeaders {
		w.Header()[name] = values
	}
	// A page whose own name has been pointed at 127.0.0.1 is of the same origin for a browser, but sends that name.
	if s.options.Token == "" && !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
		s.fail(w, host.Errorf(forbidden, "without a token the server answers only to localhost and loopback addresses, not to %.80q", r.Host))
		return
	}
	s.mux.ServeHTTP(w, r)
}

// authorise decides whether a request may use the API.
func (s *Server) authorise(r *http.Request) error {
	// The standard check lets every GET through, and even those keep a session alive.
	if s.origins.Check(&http.Request{Method: http.MethodPost, Host: r.Host, Header: r.Header, URL: r.URL}) != nil {
		return host.Errorf(forbidden, "other web pages may not call this server")
	}
	if s.options.Token == "" {
		return nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), []byte(s.options.Token)) != 1 {
		return host.Errorf(unauthorized, "send the server's token as \"Authorization: Bearer TOKEN\"")
	}
	return nil
}
