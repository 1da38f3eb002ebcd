package wording

import (
	"slices"
	"strings"
)

// share names the extent that is nearest to a fraction.
func share(fraction float64) string {
	switch {
	case fraction < 0.29:
		return "a quarter"
	case fraction < 0.42:
		return "a third"
	case fraction < 0.62:
		return "half"
	case fraction < 0.95:
		return "most"
	}
	return "all"
}

func numberNamed(word string) (value float64, ok bool) {
	units := [...]string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
		"eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"}
	tens := [...]string{"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred"}
	switch {
	case slices.Contains(units[:], word):
		return float64(slices.Index(units[:], word)), true
	case slices.Contains(tens[:], word):
		return float64(20 + 10*slices.Index(tens[:], word)), true
	case word == "dozen":
		return 12, true
	case word == "couple" || word == "twice":
		return 2, true
	}
	return 0, false
}

// foldNumbers makes one Number of "twenty five", "two or three" and "two and a half". It also shortens
// idioms whose words would mislead, such as an "and" that ends no clause.
func foldNumbers(tokens []token) (folded []token) {
	endsWith := func(words string) bool {
		want := strings.Fields(words)
		return len(folded) >= len(want) &&
			slices.EqualFunc(folded[len(folded)-len(want):], want, func(t token, word string) bool { return t.word == word })
	}
	replace := func(count int, words string, value float64) {
		t := token{value: [2]float64{value}, start: folded[len(folded)-count].start, end: folded[len(folded)-1].end}
		folded = folded[:len(folded)-count]
		for t.word = range strings.FieldsSeq(words) {
			folded = append(folded, t)
		}
	}
	back := func(n int) float64 { return folded[len(folded)-n].value[0] }
	for _, t := range tokens {
		word := t.word
		if word == "one" && len(folded) > 0 && among(folded[len(folded)-1].word, "that this other upper lower") {
			t.word = Blank
		} else if value, ok := numberNamed(word); ok {
			t.word, t.value[0] = Number, value
		}
		switch folded = append(folded, t); {
		case word == "twice":
			replace(1, "# times", 2)
		case endsWith("# #") && word == "hundred":
			replace(2, Number, back(2)*100)
		case endsWith("# #") && back(2) >= 20 && back(1) < back(2):
			replace(2, Number, back(2)+back(1))
		case endsWith("# #"):
			replace(2, Number, (back(2)+back(1))/2)
		case endsWith("# or #"), endsWith("# to #"):
			replace(3, Number, (back(3)+back(1))/2)
		case endsWith("# and a half"):
			replace(4, Number, back(4)+0.5)
		case endsWith("# percent"):
			replace(2, share(back(2)/100), 0)
		case endsWith("# degrees") && back(2) == 180:
			replace(2, "around", 0)
		case endsWith("# degrees") && back(2) == 90:
			replace(2, "sharply", 0)
		case endsWith("straight up"), endsWith("straight down"): // not "straight, up to"
			replace(2, word, 0)
		case among(word, "north east south west up left right northward eastward westward upward") && endsWith("push "+word):
			replace(2, "go "+word, 0) // with no object, it is no push
		case endsWith("go ahead and"):
			replace(3, "please", 0)
		case endsWith("back and forth"):
			replace(3, "backforth", 0)
		}
	}
	return folded
}
