package runtime

import (
	"strings"
	"sync"
)

// A memo remembers results by key. When it is full it starts again, which keeps a hit as cheap as a map's.
type memo[V any] struct {
	mutex  sync.RWMutex
	values map[string]V
	bytes  int
}

const (
	memoBytes = 8 << 20
	// entryBytes is roughly what an entry costs besides its key and value.
	entryBytes = 128
)

func (m *memo[V]) get(key string) (value V, found bool) {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	value, found = m.values[key]
	return value, found
}

func (m *memo[V]) put(key string, value V, bytes int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	bytes += len(key) + entryBytes
	if m.bytes += bytes; m.values == nil || m.bytes > memoBytes {
		m.values, m.bytes = map[string]V{}, bytes
	}
	m.values[strings.Clone(key)] = value // the key may be a small part of a large text
}
