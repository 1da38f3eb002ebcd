package tokenizer

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/reseed/reseed/internal/hub"
)

func distilGPT2(t testing.TB) *Tokenizer {
	t.Helper()
	dir, err := hub.Fetch(t.Context(), "distilbert/distilgpt2", "vocab.json", "merges.txt")
	if err != nil {
		t.Fatal(err)
	}
	gpt2, err := GPT2(os.DirFS(dir))
	if err != nil {
		t.Fatal(err)
	}
	return gpt2
}

func TestGPT2(t *testing.T) {
	gpt2, err := Parse(stored(t, distilGPT2(t)))
	if err != nil {
		t.Fatal(err)
	}
	if gpt2.Size() != 50257 || gpt2.Unknown() != -1 {
		t.Errorf("the size is %d and the unknown id %d", gpt2.Size(), gpt2.Unknown())
	}
	if got, want := gpt2.EncodeStep("the robot."), gpt2.Encode(" the robot."); !slices.Equal(got, want) {
		t.Errorf("a step is %v, want %v", got, want)
	}

	// bench/reference/tokenizer_ids.py writes this file.
	lines, err := os.ReadFile("testdata/gpt2_ids.jsonl")
	if err != nil || len(lines) == 0 {
		t.Fatal("no reference ids:", err)
	}
	for line := range bytes.Lines(lines) {
		var reference struct {
			Text string
			IDs  []int32
		}
		if err := json.Unmarshal(line, &reference); err != nil {
			t.Fatal(err)
		}
		if got := gpt2.Encode(reference.Text); !slices.Equal(got, reference.IDs) {
			t.Errorf("%+q is %v, want %v", reference.Text, got, reference.IDs)
		}
		if got := gpt2.Decode(reference.IDs); got != strings.TrimSpace(reference.Text) {
			t.Errorf("%+q came back as %+q", reference.Text, got)
		}
	}

	long := strings.Repeat("é", 5*longestRun) + strings.Repeat(" ", 3*longestRun) + "end"
	if gpt2.Decode(gpt2.Encode(long)) != long {
		t.Error("very long runs did not come back")
	}
}

func TestGPT2NamesTheBrokenFile(t *testing.T) {
	ids := map[string]int{"ab": 256, "abc": 257}
	for b, letter := range alphabet() {
		ids[string(letter)] = b
	}
	vocabulary, err := json.Marshal(ids)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ vocabulary, merges, want string }{
		{string(vocabulary), "#version: 0.2\r\na b\r\nab c\r\n", ""},
		{string(vocabulary), "#version: 0.2\nab c\na b\n", "merges.txt:3"},
		{string(vocabulary), "a z\n", "merges.txt:1"},
		{`{"a": 7}`, "", "vocab.json: id 7"},
		{`[]`, "", "vocab.json"},
	} {
		_, err := GPT2(fstest.MapFS{"vocab.json": {Data: []byte(c.vocabulary)}, "merges.txt": {Data: []byte(c.merges)}})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("merges %q: got %v, want %q", c.merges, err, c.want)
		}
	}
}

func BenchmarkGPT2(b *testing.B) {
	gpt2 := distilGPT2(b)
	data := stored(b, gpt2)
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			if _, err := Parse(data); err != nil {
				b.Fatal(err)
			}
		}
	})
	for name, s := range map[string]string{
		"step":       "then the robot picks up the red block and places it in column three.",
		"100kB-word": strings.Repeat("ab", 50_000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				gpt2.EncodeStep(s)
			}
		})
	}
}
