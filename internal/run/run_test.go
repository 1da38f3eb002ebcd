package run

import (
	"bytes"
	"errors"
	"testing"

	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/tensorfile"
)

func FuzzCheckpoint(f *testing.F) {
	sealed, err := checkpointFormat.Seal(index{Tensors: map[string]entry{"w": {Shape: []int{2}, CRC: 0x6522df69}}})
	var file bytes.Buffer
	tensors := map[string]tensorfile.Tensor{"w": {Shape: []int{2}, Values: []float32{0, 0}}}
	if err := errors.Join(err, tensorfile.Write(&file, tensors, map[string]string{indexKey: string(sealed)})); err != nil {
		f.Fatal(err)
	}
	if _, _, err := parse(file.Bytes()); err != nil {
		f.Fatal(err)
	}
	f.Add(file.Bytes())
	f.Add(file.Bytes()[:file.Len()-3])
	f.Fuzz(func(t *testing.T, data []byte) {
		c, _, err := parse(data)
		if err != nil && !errors.Is(err, bundle.ErrDamaged) && !errors.Is(err, bundle.ErrNewer) {
			t.Errorf("an error that does not say which: %v", err)
		} else if err == nil && !bytes.Equal(tensorfile.Bytes(c.Tensors["w"].Values), make([]byte, 8)) {
			t.Errorf("other values were read: %v", c.Tensors)
		}
	})
}
