package stepgraph

import (
	"bytes"
	"io/fs"
	"testing"

	"github.com/reseed/reseed/models/pretrained"
)

func abcds(t testing.TB) (loop, step []byte) {
	folder, _ := pretrained.FS("abcds")
	loop, _ = fs.ReadFile(folder, "loop.onnx")
	step, err := fs.ReadFile(folder, "model.onnx")
	if loop == nil || err != nil {
		t.Fatal("the shipped bundle lacks a graph")
	}
	return loop, step
}

func TestWeightsComeFromTheStepGraphAlone(t *testing.T) {
	loop, step := abcds(t)
	if whole, err := withWeights(loop, step); err != nil || len(whole) < len(step) || bytes.Contains(whole, []byte("model.onnx")) {
		t.Errorf("the graph has %d bytes: %v", len(whole), err)
	}
	if _, err := withWeights(loop, step[:len(step)/2]); err == nil {
		t.Error("weights were read from past the file's end")
	}
}

func FuzzWithWeights(f *testing.F) {
	loop, step := abcds(f)
	f.Add(loop)
	f.Fuzz(func(t *testing.T, loop []byte) {
		if whole, _ := withWeights(loop, step); len(whole) > 2*len(loop)+len(step) {
			t.Errorf("%d bytes grew to %d", len(loop), len(whole))
		}
	})
}
