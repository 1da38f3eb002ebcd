// Package experiment lists the runs of the papers' experiments, and does them in a sweep's folder.
package experiment

import (
	"encoding/json"
	"fmt"

	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/runtime/evaluate"
	"github.com/reseed/reseed/runtime/translate/study"
	"github.com/reseed/reseed/train"
)

// A Run is one unit of a sweep: a model to train, export and score, an LLM to score, or a translator to study.
type Run struct {
	World string `json:"world"`
	Seed  uint64 `json:"seed"`
	// Tests is the number of test episodes of each length.
	Tests int `json:"tests,omitempty"`
	// Train leaves its own World and Seed unset.
	Train *train.Settings `json:"train,omitempty"`
	LLM   *Endpoint       `json:"llm,omitempty"`
	Study *Study          `json:"study,omitempty"`
}

// An Endpoint is all of an LLM's settings that its replies depend on.
type Endpoint struct {
	URL         string   `json:"url"`
	Model       string   `json:"model"`
	Temperature *float64 `json:"temperature,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
}

// Name is the run's folder. It follows from the settings alone, so experiments that share a run find it done.
func (r Run) Name() string {
	kind := fmt.Sprint("llm-", r.Seed)
	if r.Train != nil {
		kind = fmt.Sprint(r.Train.Arch, "-", r.Seed)
	} else if s := r.Study; s != nil {
		kind = s.Level + "-" + s.Name + "-" + s.Translator
	}
	return r.World + "-" + kind + "-" + Fingerprint(r)
}

// Variant is the same for runs that differ only in their seed, or in their partition.
func (r Run) Variant() string {
	if r.Seed = 0; r.Study != nil {
		r.Study = new(*r.Study)
		r.Study.Level = ""
	}
	return r.Name()
}

func (r Run) options(out string) train.Options {
	o := train.Options{Settings: *r.Train, Out: out}
	o.World, o.Seed = r.World, r.Seed
	return o
}

// Fingerprint is a short checksum of settings.
func Fingerprint(settings any) string {
	data, _ := json.Marshal(settings) // they are plain values, checked to be finite
	return bundle.Digest(data)[:10]
}

// An Entry puts a run in a row of an experiment's table.
type Entry struct {
	Experiment string `json:"experiment"`
	Row        string `json:"row"`
	Run        Run    `json:"run"`
}

// A Plan is what one call of sweep sets out to do.
type Plan struct {
	Entries []Entry `json:"entries"`
}

// Runs lists each run once, in the order of the entries.
func (p Plan) Runs() (runs []Run) {
	seen := map[string]bool{}
	for _, entry := range p.Entries {
		if name := entry.Run.Name(); !seen[name] {
			seen[name], runs = true, append(runs, entry.Run)
		}
	}
	return runs
}

// A Result is what a finished run measured.
type Result struct {
	Run      Run                `json:"run"`
	Training *bundle.Provenance `json:"training,omitempty"`
	Ended    train.Ending       `json:"ended,omitempty"`
	// Short is on episodes as long as those of training, and Long on the test splits.
	Short *evaluate.Report `json:"short,omitempty"`
	Long  *evaluate.Report `json:"long,omitempty"`
	// Routes are a study's scores.
	Routes []study.Row `json:"routes,omitempty"`
}
