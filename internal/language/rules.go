// Package language learns from training data which sentences a world has and when they can be
// said, and guards a model against the rest.
//
// Something that training never had is ruled out only on evidence: chance, going by the counts
// of its parts, must have been all but certain to show it. Evidence e means that a valid
// combination would have stayed unseen with a probability of about exp(-e).
package language

import (
	"fmt"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/suggest"
)

// The evidence that each kind of rule needs.
const (
	refuseOrder = 25  // classes in an order, or a repeated word
	refuseWord  = 200 // a word in a slot, where scripted data is often far from even
	doubtWord   = 15  // a word in a slot, or two words together
	doubtState  = 25  // a sentence in a state
)

// Kind says whether a language comes from templates or from people.
type Kind string

// The kinds of language.
const (
	Detect Kind = ""       // asks Learn to decide
	Closed Kind = "closed" // templates: what lies outside them is refused
	Open   Kind = "open"   // written by people: nothing is refused
)

// Validate reports whether k is one of the three choices.
func (k Kind) Validate() error {
	if k == Detect || k == Closed || k == Open {
		return nil
	}
	return suggest.Unknown("language", string(k), []string{string(Closed), string(Open)})
}

// Rules is what training learnt about a language. It is stored as JSON; NewGuard puts it to use.
type Rules struct {
	Kind Kind `json:"kind"`
	// Sentences is whether every training step is one full sentence, so that prompts are split.
	Sentences bool `json:"sentences"`
	// Words is the vocabulary; below, a word is an index into it. In a closed language
	// a name from the schema, such as "butter knife", is one word.
	Words []string `json:"words"`

	// LeadIns are words that a later step may begin with. The rules below are about the rest.
	LeadIns [][]int32 `json:"lead_ins,omitempty"`
	// Classes gives each word its class of interchangeable words.
	Classes []int32 `json:"classes,omitempty"`
	Gaps    []gap   `json:"gaps,omitempty"`
	// Unrepeated lists, for each position, the classes whose words never occur twice in a step.
	Unrepeated    [positions][]int32 `json:"unrepeated,omitzero"`
	Templates     []slotRules        `json:"templates,omitempty"`
	Preconditions []precondition     `json:"preconditions,omitempty"`
}

// A template is the classes of a step's words, between the mark of its position and endMark.
const (
	firstMark  = iota // nothing is known yet: no earlier step and no start state
	laterMark         // any other step
	endMark           // after the last word
	noClass           // of a word that only lead-ins have
	firstClass        // the lowest class of words
	positions  = laterMark + 1
)

// Learn finds the rules of the language of d, whose texts are raw.
func Learn(d *envs.Dataset, kind Kind) *Rules {
	groups := groupsOf(d.Schema)
	c := readCorpus(d)
	if kind == Detect {
		kind = c.kind()
	}
	rules := &Rules{Kind: kind, Sentences: c.allSentences, Words: c.words}
	if kind != Closed {
		return rules
	}
	c.joinNames(groups)
	rules.Words = c.words
	rules.LeadIns = c.findLeadIns()
	c.dropLeadIns(rules.LeadIns)
	rules.Classes = induceClasses(c)
	templates := groupByTemplate(c, rules.Classes)
	rules.Gaps = findGaps(templates)
	rules.Unrepeated = findUnrepeated(templates, rules.Classes)
	rules.Templates = findSlotRules(templates)
	rules.Preconditions = findPreconditions(c, groups)
	return rules
}

func groupsOf(schema envs.Schema) []envs.Group {
	codec, err := envs.NewCodec(schema)
	if err != nil {
		panic(fmt.Sprintf("language: a dataset has a broken schema: %v", err))
	}
	return codec.Groups()
}
