package models_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/hub"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/tensorfile"
	"github.com/reseed/reseed/models"
)

// A gpt2Sample is one line that bench/reference/gpt2_logits.py writes.
type gpt2Sample struct {
	Text      string
	IDs       []int32
	Stride    int
	Positions []struct {
		Argmax, First int
		Largest       float64
		Logits        []float64
	}
}

func readGPT2Samples(t *testing.T) (samples []gpt2Sample) {
	t.Helper()
	data, err := os.ReadFile("testdata/distilgpt2_logits.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var sample gpt2Sample
		if err := json.Unmarshal(line, &sample); err != nil {
			t.Fatal(err)
		}
		samples = append(samples, sample)
	}
	return samples
}

// loadWholeGPT2 loads a model as text-only, with every word in its embedding and its head.
func loadWholeGPT2(t *testing.T, g *models.GPT2) (*layout.Layout, models.Weights, error) {
	t.Helper()
	config := layout.Config{Arch: layout.TextOnly, Marks: layout.EveryStep, Words: g.Words}
	g.Shape(&config)
	var schema envs.Schema
	if err := json.Unmarshal([]byte(`{"entities": [{"name": "lamp", "fields": [{"name": "on", "kind": "enum", "values": [false, true]}]}]}`), &schema); err != nil {
		t.Fatal(err)
	}
	l, err := layout.New(config, schema)
	if err != nil {
		t.Fatal(err)
	}
	weights := models.Weights{}
	for _, spec := range models.Specs(l) {
		weights[spec.Name] = make([]float32, spec.Size())
	}
	return l, weights, g.Load(l, weights)
}

// logitsOf runs the network on the backend that trains it.
func logitsOf(t *testing.T, l *layout.Layout, weights models.Weights, b *layout.Batch) []float32 {
	t.Helper()
	engine, err := backend.Training(backend.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Finalize()
	args := []any{
		tensors.FromFlatDataAndDimensions(b.IDs, b.Rows, b.Length),
		tensors.FromFlatDataAndDimensions(b.Positions, b.Rows, b.Length),
		tensors.FromFlatDataAndDimensions(b.Mask, b.Rows, b.Length, b.Length),
	}
	places := map[string]int{}
	for _, spec := range models.Specs(l) {
		places[spec.Name] = len(args)
		args = append(args, tensors.FromFlatDataAndDimensions(weights[spec.Name], spec.Shape...))
	}
	exec := MustNewExec(engine, func(in []*Node) *Node {
		net := models.New(l, func(spec models.Spec) *Node { return in[places[spec.Name]] })
		return net.Step(models.Inputs{IDs: in[0], Positions: in[1], Mask: in[2]}).Logits
	})
	defer exec.Finalize()
	outputs, err := exec.Call(args...)
	if err != nil {
		t.Fatal(err)
	}
	return tensors.MustCopyFlatData[float32](outputs[0])
}

func TestDistilGPT2GivesTheLogitsOfTransformers(t *testing.T) {
	dir, err := hub.Fetch(t.Context(), "distilbert/distilgpt2", "config.json", "model.safetensors")
	if err != nil {
		t.Fatal(err)
	}
	g, err := models.OpenGPT2(os.DirFS(dir))
	if err != nil {
		t.Fatal(err)
	}
	l, weights, err := loadWholeGPT2(t, g)
	if err != nil {
		t.Fatal(err)
	}
	samples, length := readGPT2Samples(t), 0
	for _, sample := range samples {
		length = max(length, len(sample.IDs))
	}
	var batch layout.Batch
	batch.Reset(l, len(samples), length, 0, 0)
	for row, sample := range samples {
		at := batch.At(row)
		at.Causal(sample.IDs, 0, layout.Span{}, 0)
	}
	all := logitsOf(t, l, weights, &batch)

	worst, compared := 0.0, 0
	for row, sample := range samples {
		for position, want := range sample.Positions {
			logits := all[(row*length+position)*l.HeadSize():][:g.Words]
			if best := slices.Index(logits, slices.Max(logits)); best != want.Argmax {
				t.Errorf("%q, position %d: the best token is %d, want %d", sample.Text, position, best, want.Argmax)
			}
			gap := math.Abs(float64(max(slices.Max(logits), -slices.Min(logits))) - want.Largest)
			for i, logit := range want.Logits {
				gap = max(gap, math.Abs(float64(logits[want.First+i*sample.Stride])-logit))
			}
			worst, compared = max(worst, gap/want.Largest), compared+len(want.Logits)
		}
	}
	t.Logf("%d logits differ by at most %.1e of their position's largest", compared, worst)
	if !(worst <= 1e-4) || compared < 10_000 {
		t.Error("want at least 10,000 logits within 1e-4")
	}
}

// smallGPT2 is the tensors of a model with one layer of width 4, 5 words and 6 positions.
func smallGPT2() map[string]tensorfile.Tensor {
	file := map[string]tensorfile.Tensor{}
	add := func(name string, shape ...int) {
		file[name] = tensorfile.Tensor{Shape: shape, Values: make([]float32, models.Spec{Shape: shape}.Size())}
	}
	add("wte.weight", 5, 4)
	add("wpe.weight", 6, 4)
	for name, shape := range map[string][]int{
		"ln_f": {4}, "h.0.ln_1": {4}, "h.0.ln_2": {4},
		"h.0.attn.c_attn": {4, 12}, "h.0.attn.c_proj": {4, 4}, "h.0.mlp.c_fc": {4, 16}, "h.0.mlp.c_proj": {16, 4},
	} {
		add(name+".weight", shape...)
		add(name+".bias", shape[len(shape)-1])
	}
	return file
}

func TestGPT2NeedsEveryTensorInItsShape(t *testing.T) {
	load := func(file map[string]tensorfile.Tensor) error {
		var data bytes.Buffer
		if err := tensorfile.Write(&data, file, nil); err != nil {
			t.Fatal(err)
		}
		config := `{"model_type": "gpt2", "n_embd": 4, "n_layer": 1, "n_head": 2, "n_positions": 6, "vocab_size": 5, "eos_token_id": 4}`
		g, err := models.OpenGPT2(fstest.MapFS{"config.json": {Data: []byte(config)}, "model.safetensors": {Data: data.Bytes()}})
		if err != nil {
			t.Fatal(err)
		}
		_, _, err = loadWholeGPT2(t, g)
		return err
	}
	if err := load(smallGPT2()); err != nil {
		t.Fatalf("a whole model: %v", err)
	}
	for name, tensor := range smallGPT2() {
		file := smallGPT2()
		file[name] = tensorfile.Tensor{Shape: append([]int{1}, tensor.Shape...), Values: tensor.Values}
		if err := load(file); err == nil || !strings.Contains(err.Error(), name+" has shape") {
			t.Errorf("with %s misshapen: %v", name, err)
		}
		delete(file, name)
		if err := load(file); err == nil || !strings.Contains(err.Error(), name+" is missing") {
			t.Errorf("without %s: %v", name, err)
		}
	}
}
