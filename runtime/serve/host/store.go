package host

import (
	"container/list"
	"context"
	"crypto/rand"
	"time"

	"github.com/reseed/reseed/runtime"
)

// An entry is one live session.
type entry struct {
	id    string
	model *Model

	// turn is a lock that a caller can give up waiting for. It guards session.
	turn    chan struct{}
	session *runtime.Session

	// The host's mutex guards these. An entry is in the idle list only while it has no callers.
	callers int
	since   time.Time
	place   *list.Element
}

func newEntry(model *Model, session *runtime.Session) *entry {
	return &entry{id: rand.Text(), model: model, turn: make(chan struct{}, 1), session: session}
}

// add never makes room by ending another client's session.
func (h *Host) add(e *entry) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.expire(); len(h.sessions) >= h.limits.Sessions {
		return Errorf(TooManySessions, "there are %d sessions, which is the limit; end one, or wait for one to expire", len(h.sessions))
	}
	h.sessions[e.id] = e
	e.since, e.place = time.Now(), h.idle.PushBack(e)
	return nil
}

func (h *Host) expire() {
	for now := time.Now(); h.idle.Len() > 0; {
		oldest := h.idle.Front().Value.(*entry)
		if now.Sub(oldest.since) < h.limits.Idle {
			return
		}
		h.remove(oldest)
	}
}

func (h *Host) remove(e *entry) {
	delete(h.sessions, e.id)
	h.idle.Remove(e.place) // which does nothing if it is not in the list
}

func (h *Host) find(id string) (*entry, error) {
	if h.expire(); h.sessions[id] == nil {
		return nil, Errorf(NoSession, "there is no such session: it was ended, it expired after %s without a call, or the server restarted", h.limits.Idle)
	}
	return h.sessions[id], nil
}

// with runs work when it is the session's only caller.
func with[T any](ctx context.Context, h *Host, id string, work func(*entry) (T, error)) (result T, err error) {
	e, err := h.hold(id)
	if err != nil {
		return result, err
	}
	defer h.release(e)
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
		return work(e)
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

func (h *Host) hold(id string) (*entry, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	e, err := h.find(id)
	if err == nil {
		e.callers++
		h.idle.Remove(e.place)
	}
	return e, err
}

func (h *Host) release(e *entry) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if e.callers--; e.callers == 0 && h.sessions[e.id] == e {
		e.since, e.place = time.Now(), h.idle.PushBack(e)
	}
}

// End forgets a session.
func (h *Host) End(id string) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	e, err := h.find(id)
	if err == nil {
		h.remove(e)
	}
	return err
}

// Live counts the sessions.
func (h *Host) Live() int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.expire()
	return len(h.sessions)
}
