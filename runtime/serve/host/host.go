// Package host keeps the models and live sessions of a server, whatever its protocol.
package host

import (
	"cmp"
	"container/list"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/suggest"
	"github.com/reseed/reseed/runtime"
)

// A Model is an open bundle under the name that clients call it by.
type Model struct {
	*runtime.Model
	Description Description
}

// A Description is what a client needs to know to talk to a model.
type Description struct {
	Name string `json:"name"`
	runtime.Info
	// Examples show the wording that the model understands.
	Examples []Example `json:"examples"`
}

// An Example is the beginning of a story like those of training.
type Example struct {
	Start envs.State `json:"start,omitempty"`
	Texts []string   `json:"texts"`
}

// Open loads a bundle. The caller closes it.
func Open(name string, folder fs.FS, options ...runtime.Option) (*Model, error) {
	examples, err := readExamples(folder)
	if err != nil {
		return nil, err
	}
	model, err := runtime.Open(folder, options...)
	if err != nil {
		return nil, err
	}
	return &Model{model, Description{name, model.Info(), examples}}, nil
}

// readExamples borrows the episodes that the manifest keeps for parity.
func readExamples(folder fs.FS) ([]Example, error) {
	const mostTexts = 12
	manifest, err := bundle.ReadManifest(folder)
	if err != nil {
		return nil, err
	}
	var probes []struct {
		Trail struct{ Episode envs.Episode }
	}
	if err := json.Unmarshal(manifest.Probes, &probes); err != nil {
		return nil, fmt.Errorf("the bundle is %w: its probes: %v", runtime.ErrDamaged, err)
	}
	examples := make([]Example, len(probes))
	for i, probe := range probes {
		episode := probe.Trail.Episode
		examples[i].Start = episode.Start
		for _, step := range episode.Steps[:min(len(episode.Steps), mostTexts)] {
			examples[i].Texts = append(examples[i].Texts, step.Text)
		}
	}
	return examples, nil
}

// Limits bound the sessions. A zero takes the default.
type Limits struct {
	Sessions int
	// Idle is how long a session lives without a call.
	Idle time.Duration
}

// The default limits.
const (
	DefaultSessions = 1024
	DefaultIdle     = 30 * time.Minute
)

// A Host is safe for concurrent use, and does nothing between calls.
type Host struct {
	models []*Model
	limits Limits

	mutex    sync.Mutex
	sessions map[string]*entry
	idle     list.List // of *entry, the longest idle first
}

// New offers the models, which must have different names.
func New(models []*Model, limits Limits) (*Host, error) {
	if len(models) == 0 {
		return nil, errors.New("there is no model to offer")
	}
	if limits.Sessions < 0 || limits.Idle < 0 {
		return nil, errors.New("the limits of sessions cannot be negative")
	}
	limits = Limits{cmp.Or(limits.Sessions, DefaultSessions), cmp.Or(limits.Idle, DefaultIdle)}
	h := &Host{limits: limits, sessions: map[string]*entry{}}
	for _, model := range models {
		if name := model.Description.Name; slices.Contains(h.Names(), name) {
			return nil, fmt.Errorf("two models are called %q", name)
		}
		h.models = append(h.models, model)
	}
	return h, nil
}

// Models returns the models in the order that New was given them.
func (h *Host) Models() []*Model { return slices.Clone(h.models) }

// Names returns the models' names.
func (h *Host) Names() (names []string) {
	for _, model := range h.models {
		names = append(names, model.Description.Name)
	}
	return names
}

// A Catalogue lists the models for a client.
type Catalogue struct {
	Models []Description `json:"models"`
}

// Catalogue describes the models.
func (h *Host) Catalogue() (c Catalogue) {
	for _, model := range h.models {
		c.Models = append(c.Models, model.Description)
	}
	return c
}

// Model finds a model. The name may be empty if there is only one.
func (h *Host) Model(name string) (*Model, error) {
	for _, model := range h.models {
		if model.Description.Name == name || name == "" && len(h.models) == 1 {
			return model, nil
		}
	}
	if name == "" {
		return nil, Errorf(BadInput, `give a "model", one of %q`, h.Names())
	}
	return nil, Unknown(NoModel, "model", name, h.Names())
}

// Unknown is the error for a client's name that is none of the choices.
func Unknown(code, kind, name string, choices []string) error {
	return &Error{code, suggest.Unknown(kind, fmt.Sprintf("%.80s", name), choices).Error()}
}
