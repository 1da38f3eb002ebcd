package train

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/run"
)

const (
	minEpisodes = 16
	// maxValidation bounds what is split off or generated. More would cost time and tell little.
	maxValidation = 4000
)

// data is a run's episodes.
type data struct {
	train, valid *envs.Dataset
	fingerprint  string
	generated    int
}

func (o *Options) loadData() (d data, err error) {
	if o.World != "" {
		err = o.generate(&d)
	} else {
		err = o.readFiles(&d)
	}
	if err != nil {
		return d, err
	}
	d.fingerprint = d.train.Fingerprint()
	return d, d.suits(layout.Arch(o.Arch))
}

func (o *Options) generate(d *data) error {
	world, err := worlds.Find(o.World)
	if err != nil {
		return err
	}
	if d.generated, err = o.episodeCount(); err != nil {
		return err
	}
	mix := worlds.Even
	if o.Preset == paperPreset {
		mix = worlds.Paper
	} else if layout.Arch(o.Arch) == layout.Recurrent {
		mix = worlds.Varied
	}
	mix = cmp.Or(worlds.Mix(o.Mix), mix)
	if d.train, err = envs.LoadTraining(worlds.Training(world, mix, d.generated, o.Seed), o.World, ""); err != nil {
		return err
	}
	count := max(d.generated/8, 2)
	if o.Preset == "" {
		count = min(count, maxValidation)
	}
	d.valid, err = envs.LoadValidation(worlds.Validation(world, mix, count, o.Seed), o.World, "", d.train)
	return err
}

// episodeCount is as many as the time allows to be used, or as many as the run began with.
func (o *Options) episodeCount() (count int, err error) {
	stored, err := run.Settings(o.Out)
	switch {
	case o.Episodes > 0 || err != nil:
		return o.Episodes, err
	case stored["generated"] != nil:
		return count, json.Unmarshal(stored["generated"], &count)
	case o.Preset == paperPreset && o.Minutes == 0:
		return 1 << 18, nil
	}
	count = 1 << 18
	if o.World == "abcds" && layout.Arch(o.Arch) == layout.Recurrent { // it has 52 transitions
		count = 1 << 13
	}
	for o.Minutes > 0 && count > 1<<12 && float64(count) > o.Minutes*(1<<16) {
		count /= 2
	}
	return count, nil
}

func (o *Options) readFiles(d *data) (err error) {
	missing := envs.Missing(o.Missing)
	if d.train, err = envs.LoadTraining(envs.Read(o.Data, o.Data.Name), o.Data.Name, missing); err != nil {
		return err
	}
	if o.Valid != nil {
		d.valid, err = envs.LoadValidation(envs.Read(o.Valid, o.Valid.Name), o.Valid.Name, missing, d.train)
		return err
	}
	all := d.train.Episodes
	if len(all) < minEpisodes {
		return fmt.Errorf("%s has %d episodes, too few to validate on: give at least %d, or a --valid file", o.Data.Name, len(all), minEpisodes)
	}
	held := make([]bool, len(all))
	for _, i := range rand.New(rand.NewPCG(o.Seed, 2)).Perm(len(all))[:min(max(len(all)/10, 2), maxValidation)] {
		held[i] = true
	}
	valid := *d.train
	d.valid, d.train.Episodes, valid.Episodes = &valid, nil, nil
	for i, episode := range all {
		if held[i] {
			valid.Episodes = append(valid.Episodes, episode)
		} else {
			d.train.Episodes = append(d.train.Episodes, episode)
		}
	}
	return nil
}

// suits checks that the architecture can use the episodes.
func (d *data) suits(arch layout.Arch) error {
	for _, set := range []*envs.Dataset{d.train, d.valid} {
		if len(set.Episodes) == 0 {
			return fmt.Errorf("%s has no episodes", set.Name)
		}
		for _, episode := range set.Episodes {
			problem := ""
			switch {
			case arch != layout.Recurrent && (episode.Start != nil || slices.ContainsFunc(episode.Steps, hasObserved)):
				problem = `"start" and "observed" need --arch recurrent`
			case arch == layout.TextOnly && episode.Answer == "":
				problem = `the episode has no "answer", which is all that text-only learns from`
			case d.train.AlwaysStart && episode.Start == nil:
				problem = `the episode has no "start", but every training episode has one`
			default:
				continue
			}
			return &envs.LineError{File: set.Name, Line: episode.Line, Err: fmt.Errorf("%s", problem)}
		}
	}
	return nil
}

func hasObserved(step envs.CodedStep) bool { return step.Observed != nil }

// validationFile holds the validation episodes, on which export later checks the bundle.
func (d *data) validationFile(codec *envs.Codec) ([]byte, error) {
	groups := codec.Groups()
	decode := func(codes []int32) (state envs.State) {
		for g, code := range codes {
			if group := groups[g]; code >= 0 {
				if state == nil {
					state = envs.State{}
				}
				if state[group.Entity] == nil {
					state[group.Entity] = map[string]any{}
				}
				state[group.Entity][group.Field] = group.Values[code]
			}
		}
		return state
	}
	var file bytes.Buffer
	kept := d.valid.Episodes[:min(len(d.valid.Episodes), 1000)]
	if len(kept) < 20 { // with so little data, the guards may refuse them all
		kept = slices.Concat(kept, d.train.Episodes[:min(len(d.train.Episodes), 2)])
	}
	for _, coded := range kept {
		episode := envs.Episode{Start: decode(coded.Start), Answer: coded.Answer}
		for _, step := range coded.Steps {
			episode.Steps = append(episode.Steps, envs.Step{Text: step.Text, State: decode(step.State), Observed: decode(step.Observed)})
		}
		if err := envs.Write(&file, episode); err != nil {
			return nil, err
		}
	}
	return file.Bytes(), nil
}
