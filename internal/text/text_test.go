package text

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWords(t *testing.T) {
	for typed, want := range map[string]string{
		"The robot turns 90 degrees.":       "the|robot|turns|90|degrees|.",
		"Ann’s “T-shirt”":                   `ann|'|s|"|t|-|shirt|"`,
		"\uFEFFＲed\u00A0ﬁsh\u200Bbowl\r\n":  "red|fish|bowl",
		"Cafe\u0301 CAFÉ ΟΔΟΣ οδος":         "café|café|οδοσ|οδοσ",
		"a\x00b\xffc ❤\uFE0F":               "a|b|\uFFFD|c|❤",
		"snake_case @[`{":                   "snake|_|case|@|[|`|{",
		" \t\u2028\u3000\u2060\u00AD\u0085": "",
	} {
		if got := strings.Join(Words(typed), "|"); got != want {
			t.Errorf("Words(%q) = %q, want %q", typed, got, want)
		}
	}
}

func TestNormalize(t *testing.T) {
	for typed, want := range map[string]string{
		"  The ROBOT\nturns   left ": "the robot turns left.",
		"A red ,a blue ; ok ?":       "a red, a blue; ok?",
		"Ann ’ s cup isn't (hot)!":   "ann's cup isn't ( hot )!",
		"'Stop'":                     "' stop '.",
		"\u200B \n":                  "",
	} {
		if got := Normalize(typed); got != want {
			t.Errorf("Normalize(%q) = %q, want %q", typed, got, want)
		}
	}
}

func TestSentences(t *testing.T) {
	for typed, want := range map[string][]string{
		"Face south. Turn\nleft!\r\nDone": {"Face south.", "Turn\nleft!", "Done"},
		"south . The end":                 {"south .", "The end"},
		"Go 1.5 m.\u00A0What ? ! No…\tSo": {"Go 1.5 m.", "What ? !", "No…", "So"},
		"\uFEFFOne.\u200B ":               {"One."},
		" \n":                             nil,
	} {
		if got := Sentences(typed); !slices.Equal(got, want) {
			t.Errorf("Sentences(%q) = %q, want %q", typed, got, want)
		}
	}
}

func TestIsSentence(t *testing.T) {
	for typed, want := range map[string]bool{
		"Turn left.": true, " Is it\n1.5 m ? ": true,
		"Turn left": false, "Stop. Go.": false, "": false, "...": false,
	} {
		if got := IsSentence(typed); got != want {
			t.Errorf("IsSentence(%q) = %v, want %v", typed, got, want)
		}
	}
}

func TestCaseAndSpacingDoNotMatter(t *testing.T) {
	word := rapid.SampledFrom([]string{"robot", "90", "café", "οδος", "s", "'", ",", "-", "\"", "?"})
	space := rapid.SampledFrom([]string{" ", "  ", "\n", "\r\n", "\t", "\u00A0", "\u200B"})
	rapid.Check(t, func(t *rapid.T) {
		clean := append(rapid.SliceOf(word).Draw(t, "words"), "left")
		typed := ""
		for _, word := range clean {
			if rapid.Bool().Draw(t, "capitals") {
				word = strings.ToUpper(word)
			}
			typed += word + space.Draw(t, "space")
		}
		if got, want := Normalize(typed), Normalize(Join(clean)+"."); got != want {
			t.Fatalf("Normalize(%q) = %q, want %q", typed, got, want)
		}
	})
}

func FuzzNormalize(f *testing.F) {
	f.Add("The robot’s  arm ,İ J\u030C ´ ½ ŉ \xff…")
	f.Fuzz(func(t *testing.T, typed string) {
		once := Normalize(typed)
		if twice := Normalize(once); twice != once {
			t.Fatalf("%+q becomes %+q and then %+q", typed, once, twice)
		}
		if words := Words(typed); !slices.Equal(Words(once)[:len(words)], words) {
			t.Fatalf("%+q has other words than %+q", once, typed)
		}
	})
}

func FuzzSentences(f *testing.F) {
	f.Add("One . Two?! \n3.5 \xff.\u200B. four")
	visible := func(s string) string { return strings.Join(strings.FieldsFunc(s, separates), " ") }
	f.Fuzz(func(t *testing.T, typed string) {
		sentences := Sentences(typed)
		if visible(strings.Join(sentences, " ")) != visible(typed) {
			t.Fatalf("%q lost text of %q", sentences, typed)
		}
		for _, sentence := range sentences {
			if again := Sentences(sentence); len(again) != 1 || again[0] != sentence {
				t.Fatalf("%q splits again into %q", sentence, again)
			}
		}
	})
}

func BenchmarkNormalize(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		Normalize("Then the robot picks up the red block and places it in column three.")
	}
}
