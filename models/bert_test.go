package models_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/hub"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/tokenizer"
	"github.com/reseed/reseed/models"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMiniLMReadsAsInTransformers(t *testing.T) {
	folder := os.DirFS(must(hub.Fetch(t.Context(), "sentence-transformers/all-MiniLM-L6-v2", "config.json", "vocab.txt", "model.safetensors")))
	const answer = "The Robot's  done."
	bert := must(models.OpenBERT(folder))
	pieces := must(tokenizer.Parse(must(json.Marshal(must(tokenizer.WordPiece(folder, slices.Values([]string{answer})))))))
	if got := pieces.Decode(pieces.EncodeAnswer(answer)); got != answer {
		t.Errorf("an answer came back as %q", got)
	}
	l := must(layout.New(layout.Config{
		Arch: layout.Recurrent, Width: 8, Layers: 1, Heads: 1, Positions: 64, Words: pieces.Size(),
		Links: &layout.Links{Symbols: []int{0}, Shapes: layout.Shapes{Novel: 1}, Members: 1, Reader: bert.Reader()},
	}, envs.Schema{Entities: []envs.Entity{{Name: "lamp", Fields: []envs.Field{{Name: "on", Kind: "enum", Values: []any{true}}}}}}))
	weights := models.Initialize(l, 1)
	if err := bert.Load(l, weights); err != nil {
		t.Fatal(err)
	}
	engine := must(backend.Training(backend.Options{}))
	defer engine.Finalize()
	exec := MustNewExec(engine, func(in []*Node) *Node {
		return models.New(l, weights.Constants(in[0].Graph())).Read(in[0], in[1], in[2])
	})
	defer exec.Finalize()

	compared := 0
	for line := range bytes.Lines(must(os.ReadFile("testdata/minilm_words.jsonl"))) { // from bench/reference/minilm_words.py
		var sample struct {
			Text   string
			IDs    []int32
			Stride int
			Values []float64
		}
		if err := json.Unmarshal(line, &sample); err != nil {
			t.Fatal(err)
		}
		if ids := pieces.EncodeStep(sample.Text); !slices.Equal(ids, sample.IDs) {
			t.Errorf("%q is %v, want %v", sample.Text, ids, sample.IDs)
		}
		var b layout.Batch
		b.Reset(l, 1, 32, 0, 0)
		at := b.At(0)
		at.Window([][]int32{sample.IDs})
		got := tensors.MustCopyFlatData[float32](must(exec.Call([][]int32{b.IDs}, [][]int32{b.Positions}, tensors.FromFlatDataAndDimensions(b.Mask, 1, 32, 32)))[0])
		for i, want := range sample.Values {
			if compared++; math.Abs(float64(got[i*sample.Stride])-want) > 1e-4 {
				t.Fatalf("%q: value %d is %g, want %g", sample.Text, i*sample.Stride, got[i*sample.Stride], want)
			}
		}
	}
	if compared < 500 {
		t.Errorf("only %d values were compared", compared)
	}
}
