package language

import (
	"fmt"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/text"
)

// A Guard applies Rules to steps. It is safe for concurrent use.
type Guard struct {
	rules      *Rules
	groups     []envs.Group
	vocabulary vocabulary
	gaps       trie
	templates  map[string]*slotRules
	needs      needs
}

// A Sentence is a step's text as a Guard read it. It never changes, so it can be cached and shared.
type Sentence struct {
	// Unknown lists, once each, the words that training never had.
	Unknown []string

	verdicts [positions]verdict
	needs    []*need
}

// A verdict is what the text alone says about a step in one position.
type verdict struct {
	refusal *Error
	doubt   string
}

// NewGuard checks rules, which may come from anywhere, against their schema.
// The caller must not change them afterwards.
func NewGuard(rules *Rules, schema envs.Schema) (*Guard, error) {
	codec, err := envs.NewCodec(schema)
	if err != nil {
		return nil, err
	}
	if err := rules.validate(codec.Groups()); err != nil {
		return nil, fmt.Errorf("the language's rules are damaged: %w", err)
	}
	g := &Guard{
		rules:      rules,
		groups:     codec.Groups(),
		vocabulary: newVocabulary(rules.Words),
		gaps:       newTrie(rules.Gaps),
		templates:  make(map[string]*slotRules, len(rules.Templates)),
		needs:      newNeeds(rules.Preconditions, codec.Groups(), len(rules.Words)),
	}
	for i := range rules.Templates {
		g.templates[string(appendKey(nil, rules.Templates[i].Classes))] = &rules.Templates[i]
	}
	return g, nil
}

// Read does all the work that depends on the text alone.
func (g *Guard) Read(normalized string) *Sentence {
	words, unknown := g.vocabulary.read(text.StepWords(normalized))
	s := &Sentence{Unknown: unknown}
	if g.rules.Kind != Closed {
		return s
	}
	first, later := &s.verdicts[firstMark], &s.verdicts[laterMark]
	if len(unknown) > 0 {
		first.refusal = &Error{Cause: UnknownWords, Words: unknown, vocabulary: g.rules.Words}
		later.refusal = first.refusal
		return s
	}
	*first, *later = g.judge(words, firstMark), g.judge(words, laterMark)
	switch {
	case first.refusal != nil && later.refusal == nil:
		first.refusal = &Error{Cause: NoOpening, Words: g.vocabulary.spell(words...)}
	case later.refusal != nil && first.refusal == nil:
		later.refusal = &Error{Cause: SecondOpening, Words: g.vocabulary.spell(words...)}
	}
	if later.refusal == nil {
		s.needs = g.needs.of(words)
	}
	return s
}

// Check returns an *Error if a closed language does not have the sentence in this position.
// A step is first when nothing is known yet: there is no earlier step and no start state.
func (g *Guard) Check(s *Sentence, first bool) error {
	refusal := s.verdicts[laterMark].refusal
	if first {
		refusal = s.verdicts[firstMark].refusal
	}
	if refusal == nil {
		return nil
	}
	return refusal
}

// Doubt returns why a step that passed Check was never possible in training from the state before it,
// or "" if it may have been. Without a state, before is nil and only the text is judged.
func (g *Guard) Doubt(s *Sentence, before []int32) string {
	first, later := s.verdicts[firstMark], s.verdicts[laterMark]
	if before == nil {
		// The step may be the first, or a later one for a model that has no states.
		if first.refusal == nil && (later.refusal != nil || first.doubt == "") {
			return first.doubt
		}
		return later.doubt
	}
	if len(before) == len(g.groups) {
		for _, n := range s.needs {
			if !n.met(before) {
				return g.unmet(n)
			}
		}
	}
	return later.doubt
}

func (g *Guard) unmet(n *need) string {
	words := g.vocabulary.spell(n.Words...)
	subject := "this sentence"
	if !n.Whole {
		subject = "a step with " + quote(words[0])
		for _, word := range words[1:] {
			subject += " and " + quote(word)
		}
	}
	return fmt.Sprintf("training never had %s when %s", subject, n.describe(g.groups, n.Denied))
}

func (g *Guard) judge(words []int32, position int32) verdict {
	classes := appendTemplate(make([]int32, 0, len(words)+2), position, words, g.rules.Classes)
	if from, to := g.gaps.find(classes); to > 0 {
		// The mark of the position shifts words by one, and marks themselves have none.
		fault := words[max(from-1, 0):min(to-1, len(words))]
		if to > len(words) && len(fault) > 0 {
			return g.refuse(CutOff, words[max(len(words)-max(len(fault), 3), 0):]...)
		}
		return g.refuse(WrongOrder, fault...)
	}
	if unrepeated := g.rules.Unrepeated[position]; len(unrepeated) > 0 {
		seen := newBitset(len(g.rules.Words))
		for _, word := range words {
			if seen.has(int(word)) && slices.Contains(unrepeated, g.rules.Classes[word]) {
				return g.refuse(RepeatedWord, word)
			}
			seen.add(int(word))
		}
	}
	if rules := g.templates[string(appendKey(make([]byte, 0, 64), classes))]; rules != nil {
		return g.judgeSlots(rules, words)
	}
	return verdict{}
}

func (g *Guard) judgeSlots(rules *slotRules, words []int32) (v verdict) {
	for _, rule := range rules.Slots {
		word := words[rule.Slot]
		if slices.Contains(rule.Refused, word) {
			return g.refuse(WrongOrder, words[max(rule.Slot-2, 0):min(rule.Slot+2, len(words))]...)
		}
		if v.doubt == "" && slices.Contains(rule.Doubted, word) {
			v.doubt = fmt.Sprintf("training never had %s at this place in such a sentence", quote(g.rules.Words[word]))
		}
	}
	for _, rule := range rules.Pairs {
		if v.doubt == "" && words[rule.Slot] == rule.Word && slices.Contains(rule.Doubted, words[rule.Other]) {
			v.doubt = fmt.Sprintf("training never had %s together with %s in such a sentence",
				quote(g.rules.Words[rule.Word]), quote(g.rules.Words[words[rule.Other]]))
		}
	}
	return v
}

func (g *Guard) refuse(cause Cause, words ...int32) verdict {
	return verdict{refusal: &Error{Cause: cause, Words: g.vocabulary.spell(words...)}}
}

// A trie holds gaps by their runs of classes. Node 0 is the root.
type trie struct {
	child map[[2]int32]int32 // by node and class
	never [][]int32          // by node
}

func newTrie(gaps []gap) trie {
	t := trie{child: make(map[[2]int32]int32, len(gaps)), never: make([][]int32, 1)}
	for _, g := range gaps {
		var node int32
		for _, class := range g.After {
			edge := [2]int32{node, class}
			if t.child[edge] == 0 {
				t.child[edge] = int32(len(t.never))
				t.never = append(t.never, nil)
			}
			node = t.child[edge]
		}
		t.never[node] = g.Never
	}
	return t
}

// find returns the bounds of the first run of classes that is a gap, or 0, 0.
func (t trie) find(classes []int32) (from, to int) {
	for from := range classes {
		var node int32
		for i := from; i+1 < len(classes); i++ {
			if node = t.child[[2]int32{node, classes[i]}]; node == 0 {
				break
			}
			if slices.Contains(t.never[node], classes[i+1]) {
				return from, i + 2
			}
		}
	}
	return 0, 0
}
