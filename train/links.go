package train

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/grounding"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/text"
	"github.com/reseed/reseed/internal/tokenizer"
)

// linked reports whether the network gets links. A built-in world has no need of them: its data never runs out.
func (n *design) linked() bool {
	return layout.Arch(n.Arch) == layout.Recurrent && !n.closed() && n.World == ""
}

// forgivingTokenizer keeps the words of the answers and of the schema, however rare.
func (n *design) forgivingTokenizer() *tokenizer.Tokenizer {
	steps, kept := map[string]int{}, slices.Collect(maps.Keys(n.answers))
	for _, episode := range n.train.Episodes {
		for _, step := range episode.Steps {
			steps[n.steps[step.Text]]++
		}
	}
	for _, title := range grounding.Titles(n.card.Schema) {
		kept = append(kept, text.Join(text.Words(title)))
	}
	return tokenizer.Forgiving(steps, slices.Values(kept))
}

// Phrase and Say make a design a grounding.Speller.
func (n *design) Phrase(words string) []int32 {
	tokens := n.tokenizer.EncodePhrase(text.Join(text.Words(words)))
	if slices.Contains(tokens, n.tokenizer.Unknown()) {
		return nil
	}
	return tokens
}

func (n *design) Say(tokens []int32) string { return n.tokenizer.Decode(tokens) }

const (
	// splitSlots is the most fields that get a slot each. One entity may have more, as it has nothing else to think with.
	splitSlots, splitSlotsAlone = 12, 32
	// windowTokens is about how long a window of turns may be. Attention costs its square.
	windowTokens = 160
	// Under smallLog steps, an ensemble of narrow networks gains more than one wider network.
	smallLog, ensemble = 50_000, 4
	// A member is worth having if the time gives it so many epochs, at about this speed on each thread.
	leastEpochs, tokensAMinute = 30, 2e6
)

func countSteps(set *envs.Dataset) (steps int) {
	for _, episode := range set.Episodes {
		steps += len(episode.Steps)
	}
	return steps
}

// link gives the network its links, and the size and history that the user did not choose.
func (n *design) link(network *layout.Config) error {
	plain, err := layout.New(*network, n.card.Schema)
	if err != nil {
		return err
	}
	all := stories(n.train, func(text string) []int32 { return n.tokenizer.EncodeStep(n.steps[text]) })
	alone := plain.StateRows == 1
	split := len(plain.Groups) <= splitSlots || alone && len(plain.Groups) <= splitSlotsAlone
	network.Links = grounding.Find(plain, split && len(plain.Groups) > plain.StateRows, all, n)
	network.Links.Shapes.Novel, network.Links.Members = 1, 1
	l, err := layout.New(*network, n.card.Schema)
	if err != nil {
		return err
	}
	shapes, tokens, turns, longest := map[string]int{}, 0, 0, 0
	for _, story := range all {
		for _, step := range story {
			tokens += len(step.Words) + l.StateRows
			shapes[l.Shape(step.State, step.After)]++
		}
		turns, longest = turns+len(story), max(longest, len(story))
	}
	network.Links.Shapes = layout.NewShapes(shapes)

	history, layers, width := min(max(windowTokens*turns/tokens-1, 1), deepestChosen), 5, 96
	if alone { // there is no asking which thing "it" was
		history, layers = 1, 3
	}
	if !n.train.AlwaysStart && longest > 2 { // training needs whole windows that have left the opening behind
		history = min(history, longest-2)
	}
	if n.History == nil {
		network.History = min(history, longest-1)
	}
	if n.gpt2 == nil {
		if steps := countSteps(n.train); steps < smallLog {
			width, network.Links.Members = 64, n.affordableMembers(tokens*steps/turns)
		}
		network.Width, network.Layers = cmp.Or(n.Width, width), cmp.Or(n.Layers, layers)
	}
	network.Links.Members = cmp.Or(n.Members, network.Links.Members)
	if n.bert != nil {
		network.Links.Reader = n.bert.Reader()
		network.Links.Reader.Layers = (n.bert.Layers + 1) / 2 // the later layers are about whole sentences
	}
	return nil
}

func (n *design) affordableMembers(tokensInEpoch int) int {
	if n.Minutes == 0 || n.Steps > 0 || n.Compute.Device != "cpu" {
		return ensemble
	}
	affordable := n.Minutes * float64(min(n.threads(), maxShards)) * tokensAMinute / float64(leastEpochs*tokensInEpoch)
	return int(min(max(affordable, 1), ensemble))
}
