package serve

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/serve/host"
)

func (b *batcher) queued() int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return len(b.waiting)
}

func TestConcurrentRequestsShareABatch(t *testing.T) {
	s := newServer(t, Options{}, host.Limits{}, "cubes")
	model, stories := s.host.Models()[0], episodes("cubes", 63)
	want := must(model.PredictBatch(t.Context(), stories, runtime.BatchOptions{}))
	b := s.batchers[batchKind{model, false}]
	b.running = math.MaxInt // as if every core had a batch under way

	var clients sync.WaitGroup
	for i, story := range stories {
		clients.Go(func() {
			got, want := call(t, s, "POST /v1/predict", toJSON(story)), want[i].Result
			if got.Answer == nil || *got.Answer != want.Answer || !reflect.DeepEqual(got.State, want.State) ||
				math.Abs(got.Confidence-want.Confidence) > 1e-4 || toJSON(got.ID) != string(story.ID) {
				t.Errorf("got %s, want %+v", got.Body, want)
			}
		})
	}
	clients.Go(func() { call(t, s, "POST /v1/predict", story1).want(t, 422, "outside_language", "") })
	ctx, leave := context.WithCancel(t.Context())
	clients.Go(func() {
		send(t, s, newRequest("POST /v1/predict", story1).WithContext(ctx)).want(t, 503, "cancelled", "")
	})
	for b.queued() < 65 {
		time.Sleep(time.Millisecond)
	}
	leave()
	b.mutex.Lock()
	b.running = 1
	b.mutex.Unlock()
	b.drain()
	clients.Wait()
	metrics := call(t, s, "GET /metrics", "").Body.String()
	if !strings.Contains(metrics, `reseed_batch_size_count{model="cubes"} 1`+"\n") || !strings.Contains(metrics, `reseed_batch_size_sum{model="cubes"} 64`) {
		t.Error("the 64 requests that stayed did not make one batch")
	}
}

func TestConcurrentClientsGetTheirOwnAnswers(t *testing.T) {
	s := abcds(t)
	var clients sync.WaitGroup
	for i, story := range episodes("abcds", 64) {
		clients.Go(func() {
			at := "/v1/sessions/" + call(t, s, "POST /v1/sessions", "").Session
			for n, step := range story.Steps {
				want := step.State["robot"]["facing"].(string)
				call(t, s, "POST "+at+"/observe", toJSON(map[string]string{"text": step.Text})).wantFacing(t, want)
				call(t, s, "POST /v1/predict", toJSON(map[string]any{"steps": story.Steps[:n+1], "trace": i%2 == 0})).wantFacing(t, want)
			}
		})
	}
	clients.Wait()
}

func TestLongStory(t *testing.T) {
	call(t, abcds(t), "POST /v1/predict", `{"prompt": "`+opening+strings.Repeat(" "+left, 1001)+`"}`).wantFacing(t, "east")
}

func TestOverloadIsRefusedAndPasses(t *testing.T) {
	s, gate := gated(t, Options{InFlight: 1})
	var client sync.WaitGroup
	client.Go(func() { call(t, s, "POST /v1/translate", throughGate).want(t, 200, "", "") })
	<-gate.entered
	if e := call(t, s, "POST /v1/predict", story1).want(t, 503, "overloaded", ""); e.Header().Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	call(t, s, "GET /healthz", "").want(t, 200, "", "")
	call(t, s, "GET /metrics", "").want(t, 200, "", "")
	close(gate.open)
	client.Wait()
	call(t, s, "POST /v1/predict", story1).wantFacing(t, "east")

	s.bodies.TryAcquire(bodiesInFlight - 10)
	call(t, s, "POST /v1/predict", story1).want(t, 503, "overloaded", "")
}

func TestSessionLimit(t *testing.T) {
	s := newServer(t, Options{}, host.Limits{Sessions: 1}, "abcds")
	at := "/v1/sessions/" + call(t, s, "POST /v1/sessions", "").Session
	call(t, s, "POST /v1/sessions", "").want(t, 429, "too_many_sessions", "limit")
	call(t, s, "POST "+at+"/fork", "").want(t, 429, "too_many_sessions", "limit")
	call(t, s, "POST "+at+"/try", `{"plan": ["`+opening+`"]}`).wantFacing(t, "south")
	call(t, s, "DELETE "+at, "")
	call(t, s, "POST /v1/sessions", "").want(t, 201, "", "")
}

func listen(t *testing.T, s *Server) (address string, stop func(), stopped <-chan error) {
	listener, done := must(s.Listen("127.0.0.1:0")), make(chan error, 1)
	ctx, stop := context.WithCancel(t.Context())
	go func() { done <- s.Serve(ctx, listener) }()
	return listener.Addr().String(), stop, done
}

func TestTimeouts(t *testing.T) {
	s, _ := gated(t, Options{Timeout: 300 * time.Millisecond})
	call(t, s, "POST /v1/translate", throughGate).want(t, 503, "cancelled", "longer than 300ms")

	address, _, _ := listen(t, s)
	conn := must(net.Dial("tcp", address))
	defer conn.Close()
	fmt.Fprint(conn, "POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{")
	if reply := must(http.ReadResponse(bufio.NewReader(conn), nil)); reply.StatusCode != http.StatusRequestTimeout {
		t.Errorf("a body that never ends got %s", reply.Status)
	}
}

func TestShutdownFinishesRequestsUnderWay(t *testing.T) {
	s, gate := gated(t, Options{})
	address, stop, stopped := listen(t, s)
	var client sync.WaitGroup
	client.Go(func() {
		reply := must(http.Post("http://"+address+"/v1/translate", "application/json", strings.NewReader(throughGate)))
		defer reply.Body.Close()
		if body := must(io.ReadAll(reply.Body)); reply.StatusCode != http.StatusOK {
			t.Errorf("the request under way got %s", body)
		}
	})
	<-gate.entered
	stop()
	select {
	case err := <-stopped:
		t.Fatalf("Serve returned %v with a request under way", err)
	case <-time.After(50 * time.Millisecond):
	}
	close(gate.open)
	client.Wait()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}
