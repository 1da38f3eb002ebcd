package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reseed/reseed/internal/llm"
	"github.com/reseed/reseed/internal/llm/llmtest"
)

const key = "sk-made-up-for-this-test"

func newClient(t *testing.T, o llm.Options) *llm.Client {
	t.Helper()
	t.Setenv(llm.KeyVariable, key)
	client, err := llm.New(o)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func cachedFiles(dir string) []string {
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	return files
}

func TestRealServer(t *testing.T) {
	client := newClient(t, llm.Options{URL: llmtest.Start(t), Temperature: new(0.0), MaxTokens: 12})
	reply, err := client.Complete(t.Context(), llm.Request{System: "Answer briefly.", Prompt: "What is the capital of France?"})
	if err != nil || !strings.Contains(reply.Text, "Paris") {
		t.Errorf("got %+v, %v", reply, err)
	}
	if reply, err = client.Complete(t.Context(), llm.Request{Prompt: "Tell a long story."}); err != nil || !reply.Cut {
		t.Errorf("a reply past the limit on tokens: got %+v, %v", reply, err)
	}
	if model, err := client.Model(t.Context()); model != llmtest.Model {
		t.Errorf("the model is %q, %v", model, err)
	}
	_, err = client.Complete(t.Context(), llm.Request{Prompt: strings.Repeat("word ", 5000)})
	if !errors.Is(err, llm.ErrRejected) || !strings.Contains(err.Error(), "context") {
		t.Errorf("a prompt that does not fit: got %v", err)
	}
}

func TestSamplesAreCachedApart(t *testing.T) {
	var requests atomic.Int32
	options := llm.Options{Cache: t.TempDir(), URL: llmtest.Script(t, func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Seed int }
		_ = json.NewDecoder(r.Body).Decode(&body)
		requests.Add(1)
		llmtest.Reply(w, fmt.Sprint(body.Seed, " ", r.Header.Get("Authorization")))
	})}
	askThrice := func(o llm.Options, wantRequests int32) {
		t.Helper()
		client := newClient(t, o)
		for sample := range 3 {
			reply, err := client.Complete(t.Context(), llm.Request{Prompt: "hello", Sample: sample})
			if want := fmt.Sprint(sample+1, " Bearer [key]"); err != nil || reply.Text != want {
				t.Fatalf("got %+v, %v; want %q", reply, err, want)
			}
		}
		if got := requests.Swap(0); got != wantRequests {
			t.Errorf("%d requests, want %d", got, wantRequests)
		}
	}
	askThrice(options, 3)
	askThrice(options, 0)
	if err := os.WriteFile(cachedFiles(options.Cache)[0], []byte(`{"rep`), 0o600); err != nil {
		t.Fatal(err)
	}
	askThrice(options, 1)
	options.Temperature = new(0.0)
	askThrice(options, 3)
	for _, file := range cachedFiles(options.Cache) {
		if data, _ := os.ReadFile(file); strings.Contains(string(data), key) {
			t.Errorf("%s holds the key", file)
		}
	}
}

func answer(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestFailures(t *testing.T) {
	const asJSON = "application/json"
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		kind    error
		says    string
	}{
		"rate limit":  {answer(429, asJSON, `{"error": {"message": "slow down"}}`), llm.ErrRateLimited, "slow down"},
		"bad key":     {answer(401, asJSON, `{"error": {"message": "wrong key `+key+`"}}`), llm.ErrRejected, llm.KeyVariable},
		"gateway":     {answer(502, "text/html", "<h1>Bad gateway</h1>"), llm.ErrDown, "502"},
		"wrong path":  {answer(404, asJSON, `{"error": "not found"}`), llm.ErrRejected, "/v1"},
		"web page":    {answer(200, "text/html", "<h1>Welcome</h1>"), llm.ErrNonsense, "text/html"},
		"broken JSON": {answer(200, asJSON, `{"choices": [{"mess`), llm.ErrNonsense, "breaks off"},
		"null":        {answer(200, asJSON, `null`), llm.ErrNonsense, "no message"},
		"no choices":  {answer(200, asJSON, `{"choices": []}`), llm.ErrNonsense, "no message"},
		"no message":  {answer(200, asJSON, `{"choices": [{}]}`), llm.ErrNonsense, "no message"},
		"all thought": {answer(200, asJSON, `{"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}`), llm.ErrRejected, "tokens"},
	} {
		t.Run(name, func(t *testing.T) {
			cache := t.TempDir()
			_, err := newClient(t, llm.Options{URL: llmtest.Script(t, c.handler), Cache: cache}).Complete(t.Context(), llm.Request{Prompt: "hello"})
			if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), key) {
				t.Errorf("got %v; want %q and %q, without the key", err, c.kind, c.says)
			}
			if files := cachedFiles(cache); len(files) > 0 {
				t.Errorf("the failure was cached: %v", files)
			}
		})
	}
}

func TestDownSlowAndCancelled(t *testing.T) {
	hello := llm.Request{Prompt: "hello"}
	down := newClient(t, llm.Options{URL: "http://127.0.0.1:" + llmtest.FreePort(t), Attempts: 1})
	if _, err := down.Complete(t.Context(), hello); !errors.Is(err, llm.ErrDown) {
		t.Errorf("nothing listens: got %v", err)
	}
	silent := llmtest.Script(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	slow := newClient(t, llm.Options{URL: silent, Model: "m", Timeout: 20 * time.Millisecond})
	if _, err := slow.Complete(t.Context(), hello); !errors.Is(err, llm.ErrSlow) {
		t.Errorf("no reply: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := slow.Complete(ctx, hello); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestRetries(t *testing.T) {
	var requests atomic.Int32
	client := newClient(t, llm.Options{URL: llmtest.Script(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) < llm.DefaultAttempts {
			answer(429, "text/plain", "busy")(w, r)
			return
		}
		llmtest.Reply(w, "at last")
	})})
	if reply, err := client.Complete(t.Context(), llm.Request{Prompt: "hello"}); err != nil || reply.Text != "at last" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestConcurrencyIsBounded(t *testing.T) {
	var flying, excess atomic.Int32
	client := newClient(t, llm.Options{Concurrency: 2, URL: llmtest.Script(t, func(w http.ResponseWriter, _ *http.Request) {
		if flying.Add(1) > 2 {
			excess.Add(1)
		}
		time.Sleep(5 * time.Millisecond)
		flying.Add(-1)
		llmtest.Reply(w, "ok")
	})})
	var group sync.WaitGroup
	for sample := range 12 {
		group.Go(func() {
			if _, err := client.Complete(t.Context(), llm.Request{Prompt: "hello", Sample: sample}); err != nil {
				t.Error(err)
			}
		})
	}
	if group.Wait(); excess.Load() > 0 {
		t.Errorf("%d requests were over the bound", excess.Load())
	}
}

func TestBadURLs(t *testing.T) {
	for _, url := range []string{"", "127.0.0.1:8080", "ftp://127.0.0.1", "http://me:" + key + "@127.0.0.1", "http://127.0.0.1/v1?key=" + key} {
		if _, err := llm.New(llm.Options{URL: url}); err == nil || strings.Contains(err.Error(), key) {
			t.Errorf("%q: got %v", url, err)
		}
	}
}
