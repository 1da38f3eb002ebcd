package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/runtime/translate"
	"github.com/reseed/reseed/runtime/translate/prompted"
	"github.com/reseed/reseed/runtime/translate/study"
)

// The experiments of the paper on instructions and regions.
const (
	Granularity = "granularity"
	Variability = "variability"
	Mismatch    = "mismatch"
)

var studies = map[string]func(study.Study, context.Context) ([]study.Row, error){
	Granularity: study.Study.Granularity, Variability: study.Study.Variability, Mismatch: study.Study.Mismatch,
}

// The translators.
const (
	shortest = "shortest"
	grounded = "grounded"
	prompt   = "llm"
)

var translators = []string{shortest, grounded, prompt}

const paperQueries = 10

// A Study is one of those experiments with one translator, on one partition.
type Study struct {
	Name       string `json:"name"`
	Level      string `json:"level"`
	Translator string `json:"translator"`
	Queries    int    `json:"queries"`
	// Partitions is a folder, or the demos. Model is the grounded translator's.
	Partitions Input `json:"partitions"`
	Model      Input `json:"model,omitzero"`
}

// An Input is what a run reads. Its checksum makes a run on changed contents another run.
type Input struct {
	Name     string `json:"name"`
	Checksum string `json:"checksum"`
}

// A ModelFinder resolves the name of a bundle.
type ModelFinder func(name string) (fs.FS, error)

func (b Budget) expandStudy(name string) (entries []Entry, err error) {
	_, partitions, err := readPartitions(b.Partitions)
	if err != nil {
		return nil, &FileError{err}
	}
	kinds := b.Translators
	if kinds == nil {
		kinds = slices.DeleteFunc(slices.Clone(translators), func(kind string) bool { return kind == prompt && b.LLM == nil })
	}
	for _, kind := range kinds {
		run, each := Run{}, Study{Name: name, Translator: kind, Queries: 1, Partitions: partitions}
		switch {
		case kind == grounded:
			if _, each.Model, err = b.FindModel.find(cmp.Or(b.Model, "maze")); err != nil {
				return nil, &FileError{err}
			}
		case kind == prompt && b.LLM == nil:
			return nil, errNoLLM
		case kind == prompt: // the others always give the same route
			run.LLM, each.Queries = b.LLM, cmp.Or(b.Queries, byPreset(b, 1, paperQueries))
		}
		for _, run.World = range b.among(maze.Worlds) {
			for _, each.Level = range study.Levels {
				run.Study = new(each)
				entries = append(entries, Entry{name, kind, run})
			}
		}
	}
	return entries, nil
}

func readPartitions(path string) ([]study.Partition, Input, error) {
	var folder fs.FS
	if path != "" {
		folder = os.DirFS(path)
	}
	partitions, err := study.Partitions(folder)
	if err != nil {
		return nil, Input{}, fmt.Errorf("the partitions in %s: %w", path, err)
	}
	var boxes []string
	for _, p := range partitions {
		boxes = append(boxes, fmt.Sprint(p.Map.Regions))
	}
	return partitions, Input{path, Fingerprint(boxes)}, nil
}

func (find ModelFinder) find(name string) (fs.FS, Input, error) {
	folder, err := find(name)
	if err != nil {
		return nil, Input{}, err
	}
	b, err := bundle.Read(folder)
	if err != nil {
		return nil, Input{}, fmt.Errorf("%s: %w", name, err)
	}
	return folder, Input{name, Fingerprint(b.ID)}, nil
}

func (i Input) unchanged(now Input, err error) error {
	if err == nil && now != i {
		return errors.New(cmp.Or(i.Name, "a demo partition") + " has changed since the sweep was planned")
	}
	return err
}

func (s *Sweep) translate(ctx context.Context, result *Result) error {
	run, settings := result.Run, result.Run.Study
	partitions, input, err := readPartitions(settings.Partitions.Name)
	if err := settings.Partitions.unchanged(input, err); err != nil {
		return err
	}
	experiment := study.Study{Translator: translate.Shortest{}, Scoring: translate.Scoring{Runs: settings.Queries, Workers: s.Compute.Threads}}
	experiment.Partitions = slices.DeleteFunc(partitions, func(p study.Partition) bool {
		return p.Map.World.Name != run.World || p.Level != settings.Level
	})
	switch settings.Translator {
	case grounded:
		folder, input, err := s.FindModel.find(settings.Model.Name)
		if err := settings.Model.unchanged(input, err); err != nil {
			return err
		}
		model, err := s.open(folder)
		if err != nil {
			return err
		}
		defer model.Close()
		if experiment.Translator, err = translate.NewGrounded(model); err != nil {
			return err
		}
	case prompt:
		experiment.Scoring.Workers = s.LLM.Concurrency
		if experiment.Translator, err = prompted.New(s.calling(run.LLM)); err != nil {
			return err
		}
	}
	result.Routes, err = studies[settings.Name](experiment, ctx)
	return err
}
