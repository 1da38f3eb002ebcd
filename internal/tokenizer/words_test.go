package tokenizer

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func small() *Tokenizer {
	return FromTexts(slices.Values([]string{"red is on blue.", "then blue moves."}), slices.Values([]string{"It is red, or  blue."}))
}

func stored(t testing.TB, tokenizer *Tokenizer) []byte {
	t.Helper()
	data, err := json.Marshal(tokenizer)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAWordIsOneTokenEverywhere(t *testing.T) {
	words := small()
	step, answer := words.EncodeStep("red is on blue."), words.EncodeAnswer("It is red, or  blue.")
	if len(step) != 5 || len(answer) != 8 || step[0] != answer[2] || step[3] != answer[6] {
		t.Errorf("step %v and answer %v do not share red and blue", step, answer)
	}
}

func TestUnseenWords(t *testing.T) {
	words := small()
	ids := words.EncodeStep("green moves.")
	if ids[0] != words.Unknown() || slices.Contains(ids[1:], words.Unknown()) {
		t.Errorf("only green is unknown, but the ids are %v", ids)
	}
	if got := words.Decode(append(ids, -1, int32(words.Size()))); got != "<unknown> moves." {
		t.Errorf("decoded %q", got)
	}
}

func TestAnswersComeBackExactly(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		answers := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("aB1 \n.'é"))))).Draw(r, "answers")
		data := stored(t, FromTexts(nil, slices.Values(answers)))
		slices.Reverse(answers)
		if !bytes.Equal(data, stored(t, FromTexts(nil, slices.Values(answers)))) {
			r.Fatal("ids depend on the order of the texts")
		}
		words, err := Parse(data)
		if err != nil {
			r.Fatal(err)
		}
		for _, answer := range answers {
			if got := words.Decode(words.EncodeAnswer(answer)); got != strings.TrimSpace(answer) {
				r.Fatalf("%q came back as %q", answer, got)
			}
		}
	})
}

func TestParseNamesTheFault(t *testing.T) {
	for data, want := range map[string]string{
		`{"format":1`:                             "reading the tokenizer",
		`{"format":2}`:                            "format 2",
		`{"format":1,"kind":"bert"}`:              `unknown kind "bert"`,
		`{"format":1,"kind":"words","tokens":[]}`: "unknown words",
		`{"format":1,"kind":"words","tokens":[" <unknown>","a","a"]}`: `"a" occurs twice`,
		`{"format":1,"kind":"gpt2","tokens":["a"]}`:                   "byte 0 has no token",
		`{"format":1,"kind":"gpt2","tokens":["語"]}`:                   "alphabet",
	} {
		if _, err := Parse([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%s) = %v, want an error with %q", data, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(stored(f, small()), "red is  here")
	bytesOnly := file{Format: formatVersion, Kind: kindGPT2}
	for _, letter := range alphabet() {
		bytesOnly.Tokens = append(bytesOnly.Tokens, string(letter))
	}
	data, err := json.Marshal(bytesOnly)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(data, "é\xff")
	f.Fuzz(func(t *testing.T, data []byte, s string) {
		parsed, err := Parse(data)
		if err != nil {
			return
		}
		again, err := Parse(stored(t, parsed))
		if err != nil {
			t.Fatal(err)
		}
		ids := parsed.Encode(s)
		if !slices.Equal(ids, again.Encode(s)) {
			t.Fatal("storing the tokenizer changed its ids")
		}
		if slices.ContainsFunc(ids, func(id int32) bool { return id < 0 || int(id) >= parsed.Size() }) {
			t.Fatalf("ids %v lie outside the vocabulary", ids)
		}
	})
}

func BenchmarkEncodeStep(b *testing.B) {
	const step = "then the robot picks up the red block and places it in column three."
	words := FromTexts(slices.Values([]string{step}), nil)
	b.ReportAllocs()
	for b.Loop() {
		words.EncodeStep(step)
	}
}
