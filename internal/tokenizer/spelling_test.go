package tokenizer

import (
	"slices"
	"testing"
)

func TestSlipsAreForgiven(t *testing.T) {
	steps := map[string]int{"pour the cheap yellow beaker, four or 1250.": 9, "pour it.": 5, "pour yelow zinc.": 1}
	forgiving, err := Parse(stored(t, Forgiving(steps, slices.Values([]string{"Thai"}))))
	if err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[string]string{
		"yelow": "yellow", "yelllow": "yellow", "yellwo": "yellow", "baeker": "beaker", "cheaply": "cheap",
		"four": "four", "tour": "pour", "Thai": "Thai", "teh": "<unknown>", "1251": "<unknown>", "zinc": "<unknown>",
	} {
		if got := forgiving.Decode(forgiving.EncodeStep(typed)); got != want {
			t.Errorf("%q is read as %q, want %q", typed, got, want)
		}
	}
	if ids := forgiving.EncodeAnswer("yelow"); ids[0] != forgiving.Unknown() {
		t.Error("an answer was corrected")
	}
}

func FuzzLooseTokenizers(f *testing.F) {
	pieces, err := newWordPiece([]string{unknownWordPiece, openingPiece, closingPiece, " a", " b", "a", "b", " é"})
	if err != nil {
		f.Fatal(err)
	}
	f.Add("abab  ab\xffé yelow")
	forgiving := Forgiving(map[string]int{"yellow éééé": 2}, nil)
	f.Fuzz(func(t *testing.T, s string) {
		for _, tokenizer := range []*Tokenizer{pieces, forgiving} {
			if ids := tokenizer.EncodeStep(s); slices.ContainsFunc(ids, func(id int32) bool { return id < 0 || int(id) >= tokenizer.Size() }) {
				t.Errorf("%s gives %v", tokenizer.kind, ids)
			}
		}
	})
}
