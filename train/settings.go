// Package train fits a model to episodes, and keeps it in a run's folder.
package train

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/suggest"
	"github.com/reseed/reseed/models"
)

// Settings decide what is trained. A run continues only under the same ones. A zero leaves the choice to the trainer.
type Settings struct {
	World    string `json:"world,omitempty"`
	Episodes int    `json:"episodes,omitempty"` // how many the world generates
	Mix      string `json:"mix,omitempty"`      // which of the world's episodes: a worlds.Mix

	Missing  string `json:"missing,omitempty"`
	Language string `json:"language,omitempty"`

	Arch     string `json:"arch"`
	Backbone string `json:"backbone"` // tiny, one of hubModels or a folder
	Preset   string `json:"preset,omitempty"`
	Seed     uint64 `json:"seed"`

	History *int    `json:"history,omitempty"`
	Width   int     `json:"width,omitempty"`
	Layers  int     `json:"layers,omitempty"`
	Members int     `json:"members,omitempty"`
	Batch   int     `json:"batch,omitempty"`
	Rate    float64 `json:"rate,omitempty"`
	// Steps fixes the number of updates, which makes a run independent of the clock.
	Steps int `json:"steps,omitempty"`

	// The paper's ablations.
	Latent         int      `json:"latent,omitempty"`
	Marks          string   `json:"marks,omitempty"`
	Losses         []string `json:"losses,omitempty"`
	Implicit       bool     `json:"implicit,omitempty"`
	SeparatePasses bool     `json:"separate-passes,omitempty"`
}

// Options are one call of Train.
type Options struct {
	Settings
	Out string
	// Data and Valid are episode files, used in place of a world.
	Data, Valid *File
	// Minutes bounds the run's time, over all its calls. Zero trains until converged.
	Minutes float64
	Compute backend.Options
	// Precision is that of the blocks' products: fp32, or bf16 for speed on a GPU. The weights are always fp32.
	Precision string
	// Began is when the call's time started to count. It defaults to now.
	Began time.Time
	// Note and Watch, if set, get remarks for the user and the state of training.
	Note  func(string)
	Watch func(Status)
}

// A File is a named source of episodes.
type File struct {
	Name string
	io.Reader
}

const (
	tiny        = "tiny"
	paperPreset = "paper"
	bf16        = "bf16"
)

var lossNames = []string{"contrastive", "mse", "reconstruction", "none"}

func (o *Options) fillDefaults() {
	arch, backbone := layout.Recurrent, tiny
	if o.Preset == paperPreset {
		arch, backbone = layout.TwoPass, "gpt2"
	}
	o.Arch, o.Backbone = cmp.Or(o.Arch, string(arch)), cmp.Or(o.Backbone, backbone)
	o.Compute.Device = cmp.Or(o.Compute.Device, "cpu")
	if o.Began.IsZero() {
		o.Began = time.Now()
	}
	if o.Note == nil {
		o.Note = func(string) {}
	}
	if o.Watch == nil {
		o.Watch = func(Status) {}
	}
}

// Check reports options that make no sense, before any work is done.
func (o Options) Check() error {
	o.fillDefaults()
	choices := []error{
		choice("architecture", o.Arch, layout.Archs...),
		choice("world", o.World, worlds.Names()...),
		choice("mix", o.Mix, string(worlds.Even), string(worlds.Varied), string(worlds.Paper)),
		choice("preset", o.Preset, paperPreset),
		choice("precision", o.Precision, "fp32", bf16),
		choice("language", o.Language, "closed", "open"),
		choice("place for [S]", o.Marks, string(layout.EveryStep), string(layout.FirstAndLast), string(layout.LastStep)),
		envs.Missing(o.Missing).Validate(),
	}
	for _, loss := range o.Losses {
		choices = append(choices, choice("loss", loss, lossNames...))
	}
	if err := cmp.Or(choices...); err != nil {
		return err
	}
	arch := layout.Arch(o.Arch)
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{(o.World == "") == (o.Data == nil), "give either a WORLD or --data FILE"},
		{o.Out == "", "--out RUN is required"},
		{o.Valid != nil && o.Data == nil, "--valid goes with --data"},
		{o.Data != nil && (o.Episodes != 0 || o.Mix != ""), "--episodes and --mix go with a WORLD"},
		{!(o.Minutes >= 0 && o.Minutes < 1e7), "--minutes must be a positive number"},
		{min(o.Episodes, o.Width, o.Layers, o.Batch, o.Steps, o.Latent) < 0 || !(o.Rate >= 0) || math.IsInf(o.Rate, 0), "sizes and rates must be positive"},
		{o.Width%16 != 0, "--width must be a multiple of 16"},
		{strings.HasSuffix(hubModels[o.Backbone].repo, "gpt2") && o.Width+o.Layers > 0, "a GPT-2 backbone has its own --width and --layers"},
		{o.Precision == bf16 && o.Compute.Device == "cpu" && !o.Compute.WantsXLAOnCPU(), "--precision bf16 needs XLA: use --device cuda"},
		{o.History != nil && arch != layout.Recurrent, "--history goes with --arch recurrent"},
		{o.History != nil && (*o.History < 0 || *o.History > layout.MaxHistory), fmt.Sprintf("--history must be 0 to %d", layout.MaxHistory)},
		{o.Members != 0 && arch != layout.Recurrent, "--members goes with --arch recurrent"},
		{o.Members < 0 || o.Members > layout.MaxMembers, fmt.Sprintf("--members must be 1 to %d", layout.MaxMembers)},
		{o.Marks != "" && arch == layout.Recurrent, "--marks goes with --arch two-pass or text-only"},
		{o.Preset != "" && arch == layout.Recurrent, "--preset paper goes with --arch two-pass or text-only"},
		{arch != layout.TwoPass && (o.Latent > 0 || o.Losses != nil || o.Implicit || o.SeparatePasses),
			"--latent, --losses, --implicit and --separate-passes go with --arch two-pass"},
		{slices.Contains(o.Losses, "none") && len(o.Losses) > 1, "--losses none cannot be joined with a loss"},
	} {
		if rule.broken {
			return errors.New(rule.message)
		}
	}
	return nil
}

func choice(kind, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return suggest.Unknown(kind, value, choices)
}

func (s *Settings) alignment() models.Alignment {
	has := func(loss string) bool { return s.Losses == nil || slices.Contains(s.Losses, loss) }
	return models.Alignment{Contrastive: has("contrastive"), MSE: has("mse"), Reconstruction: has("reconstruction"), Detach: s.SeparatePasses}
}
