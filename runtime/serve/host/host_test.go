package host

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/models/pretrained"
)

const left = "The robot turns left."

var facingNorth = Opening{State: envs.State{"robot": {"facing": "north"}}}

func newHost(t *testing.T, limits Limits) *Host {
	folder, _ := pretrained.FS("abcds")
	model, err := Open("abcds", folder)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { model.Close() })
	h, err := New([]*Model{model}, limits)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func start(t *testing.T, h *Host) Call {
	view, err := h.Start(t.Context(), facingNorth, false)
	if err != nil {
		t.Fatal(err)
	}
	return Call{Session: view.Session, Answer: true}
}

func code(err error) string {
	if err == nil {
		return ""
	}
	return Explain(err).Code
}

func TestIdleSessionsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t, Limits{Sessions: 3, Idle: time.Hour})
		used, idle, busy := start(t, h), start(t, h), start(t, h)
		go with(t.Context(), h, busy.Session, func(*entry) (any, error) {
			time.Sleep(90 * time.Minute)
			return nil, nil
		})
		for range 2 {
			time.Sleep(50 * time.Minute)
			if _, err := h.Read(t.Context(), used); err != nil {
				t.Errorf("a session in use: %v", err)
			}
		}
		if _, err := h.Observe(t.Context(), idle, "The robot is facing west.", nil); code(err) != NoSession {
			t.Errorf("an expired session: %v", err)
		}
		if _, err := h.Read(t.Context(), busy); err != nil {
			t.Errorf("a session whose call outlasted the limit: %v", err)
		}
		start(t, h) // in the room that the expired one left
		if time.Sleep(time.Hour); h.Live() != 0 || h.idle.Len() != 0 {
			t.Errorf("%d sessions remain", h.Live())
		}
	})
}

func TestConcurrentCallsOfOneSessionTakeTurns(t *testing.T) {
	h := newHost(t, Limits{})
	call := start(t, h)
	var callers sync.WaitGroup
	for range 33 {
		callers.Go(func() {
			_, observed := h.Observe(t.Context(), call, left, nil)
			_, tried := h.Try(t.Context(), call, []string{left, left})
			fork, forked := h.Fork(t.Context(), call)
			if err := errors.Join(observed, tried, forked, h.End(fork.Session)); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if view, err := h.Read(t.Context(), call); err != nil || view.Steps != 33 || view.State["robot"]["facing"] != "west" || h.Live() != 1 {
		t.Errorf("got %+v, %v", view, err)
	}
}

// A call that is cancelled can fail at any point: waiting for its turn, in its step, or in its answer.
func TestSessionsFollowAModelOfThem(t *testing.T) {
	h := newHost(t, Limits{Sessions: 4})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	directions := []string{"north", "west", "south", "east"}
	rapid.Check(t, func(r *rapid.T) {
		calls, histories := []Call{start(t, h)}, [][]int{{0}}
		defer func() {
			for _, call := range calls {
				_ = h.End(call.Session)
			}
		}()
		for range 20 {
			i, ctx := rapid.IntRange(0, len(calls)-1).Draw(r, "session"), t.Context()
			call, history := calls[i], histories[i][:len(histories[i]):len(histories[i])]
			if rapid.IntRange(0, 3).Draw(r, "cancel") == 3 {
				ctx = cancelled
			}
			var err error
			switch action := rapid.SampledFrom([]string{"observe", "perceive", "undo", "fork"}).Draw(r, "action"); {
			case action == "observe":
				_, err = h.Observe(ctx, call, left, nil)
				history = append(history, (history[len(history)-1]+1)%4)
			case action == "perceive":
				_, err = h.Perceive(ctx, call, facingNorth.State)
				history = append(history, 0)
			case action == "undo" && len(history) > 1:
				_, err = h.Undo(ctx, call)
				history = history[:len(history)-1]
			case action == "fork":
				var fork View
				if fork, err = h.Fork(ctx, call); err == nil {
					calls, histories = append(calls, Call{fork.Session, true}), append(histories, history)
				}
			}
			if err == nil {
				histories[i] = history
			} else if ctx != cancelled && (code(err) != TooManySessions || len(calls) < 4) {
				r.Fatal(err)
			}
			for i, call := range calls {
				want := directions[histories[i][len(histories[i])-1]]
				if view, err := h.Read(t.Context(), call); err != nil || !strings.Contains(*view.Answer, want) || h.Live() != len(calls) {
					r.Fatalf("session %d is %+v, %v; want %s", i, view, err, want)
				}
			}
		}
	})
}

func TestNamesMustDiffer(t *testing.T) {
	models := newHost(t, Limits{}).Models()
	if _, err := New(append(models, models...), Limits{}); err == nil {
		t.Error("two models of one name were accepted")
	}
}
