package train

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/language"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/run"
	"github.com/reseed/reseed/internal/tokenizer"
	"github.com/reseed/reseed/models"
)

// A design is a new model taking shape: its language, vocabulary and sizes all follow from the data.
type design struct {
	*Options
	data
	card      bundle.Card
	gpt2      *models.GPT2
	bert      *models.BERT
	tokenizer *tokenizer.Tokenizer
	// steps holds the training texts' canonical forms, and answers how often each answer occurs.
	steps   map[string]string
	answers map[string]int
}

// newModel returns an untrained checkpoint.
func (o *Options) newModel(ctx context.Context, d data) (*run.Checkpoint, error) {
	n := &design{Options: o, data: d, steps: map[string]string{}, answers: map[string]int{}}
	rules := n.readLanguage()
	if err := n.openBackbone(ctx); err != nil {
		return nil, err
	}
	l, err := n.chooseNetwork()
	if err != nil {
		return nil, err
	}
	weights := models.Initialize(l, o.Seed)
	if err := n.loadBackbone(l, weights); err != nil {
		return nil, err
	}
	n.card.Training = bundle.Provenance{
		World: o.World, Fingerprint: d.fingerprint, Episodes: len(d.train.Episodes),
		Backbone: baseName(o.Backbone), Preset: o.Preset, Seed: o.Seed,
	}
	if o.Data != nil {
		n.card.Training.Data = baseName(o.Data.Name)
	}
	for _, values := range weights {
		n.card.Training.Parameters += len(values)
	}

	c := &run.Checkpoint{Card: n.card, Tensors: tensorSet{}, Files: map[string][]byte{}}
	weights.Tensors(l, "", c.Tensors)
	var errs [3]error
	c.Files[bundle.TokenizerFile], errs[0] = json.Marshal(n.tokenizer)
	c.Files[bundle.LanguageFile], errs[1] = json.Marshal(rules)
	c.Files[run.ValidationFile], errs[2] = d.validationFile(l.Codec)
	return c, cmp.Or(errs[:]...)
}

func (n *design) closed() bool { return n.card.Text.Language == "closed" }

func (n *design) readLanguage() *language.Rules {
	rules := language.Learn(n.train, language.Kind(n.Language))
	text := bundle.Text{Language: string(rules.Kind), Sentences: rules.Sentences, Raw: n.Preset == paperPreset, NeedsStart: n.train.AlwaysStart}
	for _, episode := range n.train.Episodes {
		for _, step := range episode.Steps {
			if _, seen := n.steps[step.Text]; !seen {
				n.steps[step.Text] = text.Canonical(step.Text)
			}
		}
		if episode.Answer != "" {
			n.answers[episode.Answer]++
		}
		text.LongestStory = max(text.LongestStory, len(episode.Steps))
		text.PartialStart = text.PartialStart || episode.Start == nil && hasObserved(episode.Steps[0])
	}
	n.card.Text, n.card.Schema, n.card.Calibration = text, n.train.Schema, bundle.Calibration{Scale: 1}
	return rules
}

func (n *design) chooseNetwork() (*layout.Layout, error) {
	network := &n.card.Network
	network.Arch, network.Words = layout.Arch(n.Arch), n.tokenizer.Size()
	columns, values := countValues(n.card.Schema)
	if n.gpt2 != nil {
		n.gpt2.Shape(network)
	} else {
		n.size(network, len(n.card.Schema.Entities), values, n.closed())
	}
	if network.Arch == layout.TwoPass {
		n.sizeLatent(network, columns)
	}
	longestStep := n.chooseVocabulary()
	if network.Arch != layout.Recurrent {
		network.Marks = cmp.Or(layout.Marks(n.Marks), layout.EveryStep)
		return layout.New(*network, n.card.Schema)
	}

	if n.History != nil {
		network.History = *n.History
	}
	if !n.linked() && n.Members > 1 {
		return nil, errors.New("--members goes with --data in an open language")
	}
	if n.linked() {
		if err := n.link(network); err != nil {
			return nil, err
		}
	} else if n.History == nil && n.World == "" { // in the built-in worlds, the state says everything
		network.History = chooseHistory(n.train, func(text string) key { return textKey(n.steps[text]) }, n.closed())
	}
	network.FirstState = len(n.answers) > 0 && needsFirstState(n.train)
	// Room for texts longer than any in training: a closed language has few, an open one many.
	network.Span = longestStep + longestStep/4 + 2
	if !n.closed() {
		network.Span = max(2*longestStep, 64)
	}
	if n.bert != nil {
		network.Span = min(network.Span, n.bert.Positions)
	}
	if n.gpt2 == nil {
		network.Positions = max(network.Span*network.Spans(), network.AnswerLimit+1)
	}
	network.Span = min(network.Span, network.Positions/network.Spans())
	return layout.New(*network, n.card.Schema)
}

// chooseVocabulary fixes the embedding's rows, the language head and the answers' phrases.
// It returns the most tokens in a step.
func (n *design) chooseVocabulary() (longestStep int) {
	network, used := &n.card.Network, map[int32]bool{}
	note := func(tokens []int32) []int32 {
		for _, token := range tokens {
			used[token] = true
		}
		return tokens
	}
	var answers [][]int32
	var times []int
	for answer, count := range n.answers {
		answers, times = append(answers, note(n.tokenizer.EncodeAnswer(answer))), append(times, count)
	}
	head := slices.Sorted(maps.Keys(used))
	for _, step := range n.steps {
		longestStep = max(longestStep, len(note(n.tokenizer.EncodeStep(step))))
	}
	for _, episode := range n.valid.Episodes {
		for _, step := range episode.Steps {
			if _, seen := n.steps[step.Text]; !seen {
				longestStep = max(longestStep, len(n.tokenizer.EncodeStep(n.card.Text.Canonical(step.Text))))
			}
		}
	}
	if n.gpt2 != nil && n.closed() && n.Preset == "" { // other words are refused, so their rows would be dead weight
		network.Vocabulary, network.Words = slices.Sorted(maps.Keys(used)), len(used)
	}
	if n.Preset == "" {
		network.Rows(head)
		network.Head = append(head, network.Edge())
	}
	for _, answer := range answers {
		network.Rows(answer)
		network.AnswerLimit = max(network.AnswerLimit, 2*len(answer)+8)
	}
	if network.Arch != layout.Recurrent || n.gpt2 != nil {
		network.AnswerLimit = min(network.AnswerLimit, network.Positions-1)
	}
	n.card.Phrases = layout.LearnPhrases(network, answers, times, network.Arch == layout.Recurrent && n.closed())
	return min(longestStep, maxStepTokens)
}

// countValues counts a schema's values: each entity's apart, and with those of like-named fields shared.
func countValues(schema envs.Schema) (apart, shared int) {
	seen := map[[2]any]bool{}
	for _, entity := range schema.Entities {
		for _, field := range entity.Fields {
			for _, value := range field.Values {
				apart++
				seen[[2]any{field.Name, value}] = true
			}
		}
	}
	return apart, len(seen)
}
