package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
)

// maxStepTokens bounds one step's text. Attention costs its square.
const maxStepTokens = 512

// A sentence is one step's text, or an answer, as the network reads it.
type sentence struct {
	tokens []int32 // for an answer, its decisions; nil if the network cannot write it
	key    key
}

// A corpus tokenizes each distinct text once.
type corpus struct {
	*bundle.Parts
	steps, answers map[string]*sentence
}

func newCorpus(parts *bundle.Parts, sets ...*envs.Dataset) (*corpus, error) {
	c := &corpus{Parts: parts, steps: map[string]*sentence{}, answers: map[string]*sentence{}}
	for _, set := range sets {
		for e := range set.Episodes {
			if err := c.add(&set.Episodes[e]); err != nil {
				return nil, &envs.LineError{File: set.Name, Line: set.Episodes[e].Line, Err: err}
			}
		}
	}
	return c, nil
}

func (c *corpus) add(episode *envs.Coded) error {
	l, length := c.Layout, 0
	for i, step := range episode.Steps {
		s := c.steps[step.Text]
		if s == nil {
			canonical := c.Card.Text.Canonical(step.Text)
			tokens, known := c.Tokens(canonical)
			if !known { // a validation word that has no row; the runtime would refuse it
				tokens = make([]int32, len(tokens))
			}
			if len(tokens) == 0 {
				return fmt.Errorf("step %d has no words", i+1)
			}
			if limit := min(cmp.Or(l.Span, maxStepTokens), maxStepTokens); len(tokens) > limit {
				return fmt.Errorf("step %d has %d tokens, and the limit is %d", i+1, len(tokens), limit)
			}
			s = &sentence{tokens, textKey(canonical)}
			c.steps[step.Text] = s
		}
		length += len(s.tokens) + 1
	}
	if episode.Answer != "" && c.answers[episode.Answer] == nil {
		c.answers[episode.Answer] = &sentence{c.decisions(episode.Answer), textKey(episode.Answer)}
	}
	if length += len(c.answer(episode)); l.Arch != layout.Recurrent && length > l.Positions {
		return fmt.Errorf("the episode has %d tokens, but %s has %d positions; --arch recurrent has no such limit", length, l.Arch, l.Positions)
	}
	return nil
}

func (c *corpus) decisions(answer string) []int32 {
	tokens := c.Tokenizer.EncodeAnswer(answer)
	unwritable := func(token int32) bool {
		_, found := c.Layout.HeadLogit(token)
		return !found
	}
	if !c.Layout.Rows(tokens) || len(tokens) >= c.Layout.AnswerLimit || slices.ContainsFunc(tokens, unwritable) {
		return nil
	}
	decisions, ok := c.Phrases.Decisions(tokens)
	if ok && decisions == nil { // wholly fixed wording, which is right without the network
		return []int32{}
	}
	return decisions
}

func (c *corpus) answer(episode *envs.Coded) []int32 {
	if episode.Answer == "" {
		return nil
	}
	return c.answers[episode.Answer].tokens
}

// An example is one thing to get right: a step's state, an answer, or for two-pass and text-only a whole episode.
type example struct {
	episode *envs.Coded
	step    int
	// from is where a linked network's window begins.
	from int
	// times counts the occurrences that the example stands for.
	times int
	// window identifies the texts that a recurrent step reads.
	window key
	// share is the part of its context's occurrences that had this outcome: 1 unless the data contradicts itself.
	share float32
}

// A contradiction is two steps that had the same text and state before, and different outcomes.
type contradiction struct{ first, second *example }

// An exampleSet merges the occurrences of equal examples.
type exampleSet struct {
	examples  []*example
	byOutcome map[key]*example
	byContext map[key][]*example
}

func newExampleSet() *exampleSet {
	return &exampleSet{byOutcome: map[key]*example{}, byContext: map[key][]*example{}}
}

func (s *exampleSet) add(e example, context, outcome key) *example {
	kept := s.byOutcome[context.with(outcome)]
	if kept == nil {
		kept = &e
		kept.share = 1
		s.byOutcome[context.with(outcome)], s.byContext[context] = kept, append(s.byContext[context], kept)
		s.examples = append(s.examples, kept)
	}
	kept.times++
	return kept
}

// contradictions lists, in the file's order, one pair for each context with several outcomes, and sets their shares.
func (s *exampleSet) contradictions() (found []contradiction) {
	for _, outcomes := range s.byContext {
		if len(outcomes) == 1 {
			continue
		}
		total := 0
		for _, e := range outcomes {
			total += e.times
		}
		for _, e := range outcomes {
			e.share = float32(e.times) / float32(total)
		}
		found = append(found, contradiction{outcomes[0], outcomes[1]})
	}
	slices.SortFunc(found, func(a, b contradiction) int {
		return cmp.Or(a.second.episode.Line-b.second.episode.Line, a.second.step-b.second.step)
	})
	return found
}

// transitions returns the distinct steps of a set, and each episode's.
func (c *corpus) transitions(set *envs.Dataset, history int) (*exampleSet, [][]*example) {
	distinct, byEpisode := newExampleSet(), make([][]*example, len(set.Episodes))
	var states, texts []key
	for e := range set.Episodes {
		episode := &set.Episodes[e]
		states, texts = states[:0], texts[:0]
		for i, step := range episode.Steps {
			states, texts = append(states, stateKey(before(episode, i))), append(texts, c.steps[step.Text].key)
			var window, context key
			for j := max(0, i-history); j <= i; j++ {
				window, context = window.with(texts[j]), context.with(states[j])
			}
			kept := distinct.add(example{episode: episode, step: i, window: window}, context.with(window), stateKey(step.State))
			byEpisode[e] = append(byEpisode[e], kept)
		}
	}
	return distinct, byEpisode
}

// endings returns the distinct answers of a set, with the states that they are decoded from.
func (c *corpus) endings(set *envs.Dataset) *exampleSet {
	distinct := newExampleSet()
	for e := range set.Episodes {
		episode := &set.Episodes[e]
		if episode.Answer == "" {
			continue
		}
		last := len(episode.Steps) - 1
		context := stateKey(episode.Steps[last].State)
		if c.Layout.FirstState {
			context = context.with(stateKey(firstState(episode)))
		}
		distinct.add(example{episode: episode, step: last}, context, c.answers[episode.Answer].key)
	}
	return distinct
}

// contradictions words a warning about the steps of a file that contradict each other, or returns "".
func (c *corpus) contradictions(d data, history int) string {
	whole := *d.train
	if d.valid.Name == d.train.Name {
		whole.Episodes = slices.Concat(d.train.Episodes, d.valid.Episodes)
		slices.SortStableFunc(whole.Episodes, func(a, b envs.Coded) int { return a.Line - b.Line })
	}
	steps, _ := c.transitions(&whole, history)
	found := steps.contradictions()
	if len(found) == 0 {
		return ""
	}
	const shown = 5
	text := fmt.Sprintf("%s: steps contradict each other in %d places (the same text and state, another outcome). "+
		"The model cannot get both right, and will be less confident there:", whole.Name, len(found))
	for _, c := range found[:min(len(found), shown)] {
		text += fmt.Sprintf("\n  %s:%d step %d and %[1]s:%[4]d step %d: %q", whole.Name, c.first.episode.Line, c.first.step+1,
			c.second.episode.Line, c.second.step+1, c.first.episode.Steps[c.first.step].Text)
	}
	return text
}

// wholeEpisodes makes each episode an example.
func wholeEpisodes(set *envs.Dataset) (examples []*example) {
	for e := range set.Episodes {
		examples = append(examples, &example{episode: &set.Episodes[e], times: 1, share: 1})
	}
	return examples
}
