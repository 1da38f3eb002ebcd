package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/experiment/incontext"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/suggest"
	"github.com/reseed/reseed/train"
)

// Tiny is the backbone that is trained from scratch.
const Tiny = "tiny"

// The presets of a Budget.
const (
	Small = "small"
	Paper = "paper"
)

const (
	paperEpisodes = 1 << 18

	smallEpisodes, smallSteps, smallTests = 1 << 16, 1500, 400
)

// A Budget says how large the runs are. A zero leaves the choice to the preset.
type Budget struct {
	Preset          string
	Worlds          []string
	Seeds           int // the first so many of the paper's
	Backbone        string
	Steps, Episodes int
	Tests           int // episodes of each length
	LLM             *Endpoint

	// The rest is for the experiments on instructions.
	Translators       []string
	Partitions, Model string
	Queries           int
	FindModel         ModelFinder
}

var errNoLLM = errors.New("it needs --llm URL")

// maxQueries is far above the paper's ten.
const maxQueries = 1000

// Check reports a budget that makes no sense.
func (b Budget) Check() error {
	switch {
	case b.Preset != "" && b.Preset != Small && b.Preset != Paper:
		return suggest.Unknown("preset", b.Preset, []string{Small, Paper})
	case b.Seeds < 0 || b.Seeds > len(paperSeeds):
		return fmt.Errorf("--seeds must be 1 to %d; a file of runs can name other seeds", len(paperSeeds))
	case b.Tests < 0 || b.Tests > worlds.TestSplitSize:
		return fmt.Errorf("--tests must be 1 to %d", worlds.TestSplitSize)
	case b.Steps < 0 || b.Episodes < 0:
		return errors.New("--steps and --episodes must be positive")
	case b.Queries < 0 || b.Queries > maxQueries:
		return fmt.Errorf("--queries must be 1 to %d", maxQueries)
	}
	for _, world := range b.Worlds {
		if known := slices.Concat(PaperWorlds, maze.Worlds); !slices.Contains(known, world) {
			return suggest.Unknown("world", world, known)
		}
	}
	for _, kind := range b.Translators {
		if !slices.Contains(translators, kind) {
			return suggest.Unknown("translator", kind, translators)
		}
	}
	return nil
}

// Plan lists the runs of named experiments and of files of runs.
func (b Budget) Plan(names ...string) (plan Plan, err error) {
	if err := b.Check(); err != nil {
		return plan, err
	}
	for _, name := range names {
		entries, err := b.entries(name)
		if err != nil {
			return plan, err
		}
		plan.Entries = append(plan.Entries, entries...)
	}
	return plan, nil
}

func (b Budget) entries(name string) ([]Entry, error) {
	var names []string
	for _, e := range Catalog() {
		if names = append(names, e.Name); e.Name == name {
			entries, err := b.expand(e)
			if err == nil && entries == nil {
				err = errors.New("it has no run with these --worlds and --episodes")
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return entries, nil
		}
	}
	if _, err := os.Stat(name); err != nil {
		return nil, fmt.Errorf("there is no file %q, and %w", name, suggest.Unknown("experiment", name, names))
	}
	entries, err := b.readFile(name)
	if err != nil {
		return nil, &FileError{err}
	}
	return entries, nil
}

// expand goes seed by seed, so that a table has all its rows early.
func (b Budget) expand(e Experiment) (entries []Entry, err error) {
	if studies[e.Name] != nil {
		return b.expandStudy(e.Name)
	}
	for _, seed := range b.seeds() {
		for _, world := range b.among(PaperWorlds) {
			for _, row := range e.Rows {
				run := Run{World: world, Seed: seed, Tests: cmp.Or(b.Tests, incontext.PaperProblems), LLM: b.LLM}
				switch {
				case row.Quoted() || row.settings.Episodes > b.episodes():
					continue
				case row.settings.Arch != "":
					run, err = b.trainingRun(world, seed, row.settings)
				case b.LLM == nil:
					err = errNoLLM
				}
				if err != nil {
					return nil, err
				}
				entries = append(entries, Entry{e.Name, row.Name, run})
			}
		}
	}
	return entries, nil
}

// among returns those of an experiment's worlds that were asked for.
func (b Budget) among(all []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(world string) bool { return len(b.Worlds) > 0 && !slices.Contains(b.Worlds, world) })
}

func (b Budget) seeds() []uint64 {
	return paperSeeds[:cmp.Or(b.Seeds, byPreset(b, 1, len(paperSeeds)))]
}

func (b Budget) episodes() int { return cmp.Or(b.Episodes, byPreset(b, smallEpisodes, paperEpisodes)) }

func byPreset[T any](b Budget, small, paper T) T {
	if b.Preset == Paper {
		return paper
	}
	return small
}

// trainingRun fills in what the settings leave open, and spells equal settings alike so that they share a run.
func (b Budget) trainingRun(world string, seed uint64, s train.Settings) (Run, error) {
	b.Preset = cmp.Or(s.Preset, b.Preset)
	s.Arch = cmp.Or(s.Arch, string(byPreset(b, layout.Recurrent, layout.TwoPass)))
	backbone := Tiny
	if b.Preset == Paper && s.Arch != string(layout.Recurrent) { // the paper has no recipe for it
		s.Preset, backbone = Paper, "gpt2"
	}
	s.World, s.Seed, s.Backbone = "", 0, cmp.Or(s.Backbone, b.Backbone, backbone)
	s.Steps, s.Episodes = cmp.Or(s.Steps, b.Steps, byPreset(b, smallSteps, 0)), cmp.Or(s.Episodes, b.episodes())
	// Every architecture gets the same episodes, which for HOUSE are the low-level tasks alone.
	s.Mix = cmp.Or(s.Mix, string(byPreset(b, worlds.Even, worlds.Paper)))
	if s.Arch == string(layout.TwoPass) {
		s.Latent = cmp.Or(s.Latent, paperLatents[world])
	}
	run := Run{World: world, Seed: seed, Tests: cmp.Or(b.Tests, byPreset(b, smallTests, worlds.TestSplitSize)), Train: &s}
	if err := run.options("run").Check(); err != nil {
		return run, err
	}
	if s.Marks == string(layout.EveryStep) {
		s.Marks = ""
	}
	const alignmentLosses = 3
	if s.Losses = slices.Compact(slices.Sorted(slices.Values(s.Losses))); len(s.Losses) == alignmentLosses {
		s.Losses = nil
	}
	return run, nil
}
