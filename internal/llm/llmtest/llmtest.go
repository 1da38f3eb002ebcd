// Package llmtest starts LLM endpoints on loopback for tests: a real llama-server, or one that follows a script.
package llmtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Model is the name of the model that Start and Script serve.
const Model = "SmolLM2-135M-Instruct"

// Start runs llama-server until the test ends, and returns its URL. The script .ci/llm installs it.
func Start(t testing.TB) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	caches := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	dir := cmp.Or(os.Getenv("RESEED_TEST_LLM"), filepath.Join(caches, "reseed-test"))
	port := FreePort(t)
	server := exec.CommandContext(t.Context(), filepath.Join(dir, "llama", "bin", "llama-server"),
		"--model", filepath.Join(dir, "model.gguf"), "--alias", Model, "--host", "127.0.0.1", "--port", port,
		"--threads", "1", "--parallel", "1", "--ctx-size", "4096", "--no-warmup", "--no-webui")
	var log bytes.Buffer
	server.Stdout, server.Stderr = &log, &log
	if err := server.Start(); err != nil {
		t.Fatalf("cannot start llama-server; .ci/llm installs it: %v", err)
	}
	ended := make(chan struct{})
	go func() {
		_ = server.Wait() // it is killed when the test ends
		close(ended)
	}()
	t.Cleanup(func() { <-ended })

	url := "http://127.0.0.1:" + port
	for deadline := time.After(3 * time.Minute); !healthy(url); {
		select {
		case <-ended:
			t.Fatalf("llama-server ended; .ci/llm installs its model:\n%s", &log)
		case <-deadline:
			t.Fatal("llama-server did not become ready")
		case <-time.After(50 * time.Millisecond):
		}
	}
	return url + "/v1"
}

func healthy(url string) bool {
	response, err := http.Get(url + "/health")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// FreePort returns a loopback port on which nothing listens.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// Script serves chat completions with a handler until the test ends, and returns its URL.
func Script(t testing.TB, complete http.HandlerFunc) string {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", complete)
	routes.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, map[string]any{"data": []any{map[string]any{"id": Model}}})
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

// Reply answers a request with a finished completion.
func Reply(w http.ResponseWriter, text string) {
	message := map[string]any{"role": "assistant", "content": text}
	writeJSON(w, map[string]any{"choices": []any{map[string]any{"message": message, "finish_reason": "stop"}}})
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the client may have given up
}
