//go:build xla

package backend

import (
	"testing"

	"github.com/gomlx/go-xla/compute/xla"
)

// The tag says that RESEED_XLA_PLUGIN names a plugin for the CPU; docs/setup.md tells how to get one.
func TestTrainingOnXLA(t *testing.T) {
	b, err := Training(Options{Threads: 1})
	if _, isXLA := b.(*xla.Backend); err == nil && !isXLA {
		t.Fatal("RESEED_XLA_PLUGIN names no plugin for the CPU")
	}
	checkGradient(t, b, err)
	checkOutOfMemory(t, Options{})
}
