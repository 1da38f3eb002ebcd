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
	bare := withoutLeadIns(words, g.rules.LeadIns)
	*first, *later = g.judge(words, firstMark), g.judge(bare, laterMark)
	switch {
	case first.refusal != nil && later.refusal == nil:
		first.refusal = &Error{Cause: NoOpening, Words: g.vocabulary.spell(words...)}
	case later.refusal != nil && first.refusal == nil:
		later.refusal = &Error{Cause: SecondOpening, Words: g.vocabulary.spell(words...)}
	}
	if later.refusal == nil {
		s.needs = g.needs.of(bare)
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
	if len(before) == len(g.groups) && !slices.Contains(before, envs.Unknown) {
		for _, n := range s.needs {
			if !n.met(before) {
				return "training never had such a step when " + n.describe(g.groups, n.Denied)
			}
		}
	}
	return later.doubt
}
