package hub

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// helloBlob is what `git hash-object` gives for hello.
const hello, helloBlob = "hello\n", "ce013625030ba8dba906f756967f9e9ca394464a"

// serve starts a hub, and gives the test empty caches and no settings.
func serve(t *testing.T, handler http.HandlerFunc) (home string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	home = t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	return home
}

func announce(w http.ResponseWriter) {
	w.Header().Set("ETag", `W/"`+helloBlob+`"`)
	w.Header().Set("Content-Length", fmt.Sprint(len(hello)))
}

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func TestFetchOnceThenWorkOffline(t *testing.T) {
	const weights = "many weights"
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token was sent to another server")
		}
		w.Header().Set("ETag", `"`+strings.Repeat("0", 64)+`"`)
		fmt.Fprint(w, weights)
	}))
	defer storage.Close()
	var requests atomic.Int32
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch {
		case r.Header.Get("Authorization") != "Bearer secret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/a/b/resolve/main/small":
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		case r.URL.Path == "/moved":
			announce(w)
			fmt.Fprint(w, hello)
		case r.URL.Path == "/a/b/resolve/main/onnx/large":
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(weights))))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(weights)))
			http.Redirect(w, r, storage.URL, http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	})
	if _, err := Fetch(t.Context(), "a/b", "small"); err == nil || !strings.Contains(err.Error(), "HF_TOKEN") {
		t.Errorf("with no token: %v", err)
	}
	t.Setenv("HF_TOKEN", "secret\n")
	dir, err := Fetch(t.Context(), "a/b", "small", "onnx/large")
	if err != nil {
		t.Fatal(err)
	}
	expectFile(t, dir+"/small", hello)
	expectFile(t, dir+"/onnx/large", weights)

	requests.Store(0)
	if again, err := Fetch(t.Context(), "a/b", "small", "onnx/large"); err != nil || again != dir {
		t.Errorf("the second time: %s, %v", again, err)
	}
	t.Setenv("HF_HUB_OFFLINE", "True")
	if _, err := Fetch(t.Context(), "a/b", "small", "more"); err == nil || !strings.Contains(err.Error(), "lacks more") {
		t.Errorf("offline: %v", err)
	}
	if requests.Load() > 0 {
		t.Error("the network was used")
	}
}

func TestABadDownloadIsNotKept(t *testing.T) {
	defer func(old time.Duration) { patience = old }(patience)
	for want, get := range map[string]http.HandlerFunc{
		"404":              http.NotFound,
		"has the hash":     func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "jello\n") },
		"the 6 bytes":      func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Log in</html>") },
		"after 3 of 6":     func(w http.ResponseWriter, _ *http.Request) { announce(w); fmt.Fprint(w, "hel") },
		"hub sent nothing": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		patience = time.Minute
		if strings.HasPrefix(want, "hub sent") {
			patience = 50 * time.Millisecond
		}
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodHead {
				announce(w)
			} else {
				get(w, r)
			}
		})
		if _, err := Fetch(t.Context(), "a/b", "f"); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "f of a/b") {
			t.Errorf("got %v, want an error with %q", err, want)
		}
		cache, _ := os.UserCacheDir()
		if left, _ := os.ReadDir(filepath.Join(cache, "reseed/models/a--b")); len(left) > 0 {
			t.Errorf("%s left %v", want, left)
		}
	}
}

func TestFetchCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	serve(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	if _, err := Fetch(ctx, "a/b", "f"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheStandardCacheIsReused(t *testing.T) {
	home := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the network was used") })
	model := filepath.Join(home, ".cache/huggingface/hub/models--a--b")
	if err := errors.Join(os.MkdirAll(model+"/refs", 0o777), os.MkdirAll(model+"/snapshots/123", 0o777),
		os.WriteFile(model+"/refs/main", []byte("123"), 0o666), os.WriteFile(model+"/blob", []byte(hello), 0o666),
		os.Symlink("../../blob", model+"/snapshots/123/f")); err != nil {
		t.Fatal(err)
	}
	dir, err := Fetch(t.Context(), "a/b", "f")
	if err != nil {
		t.Fatal(err)
	}
	expectFile(t, dir+"/f", hello)
}

func TestNamesStayInsideTheCache(t *testing.T) {
	serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the network was used") })
	for _, names := range [][2]string{{"", "f"}, {"../b", "f"}, {"a/b/c", "f"}, {"a--b", "f"}, {"a/b?x", "f"}, {"a/b", "../f"}, {"a/b", "/f"}} {
		if _, err := Fetch(t.Context(), names[0], names[1]); err == nil || !strings.Contains(err.Error(), "not the name") {
			t.Errorf("%q gave %v", names, err)
		}
	}
}
