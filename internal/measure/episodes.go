package measure

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/bundle"
)

// A Source is episodes to time, and what to call them in a report.
type Source struct {
	Name     string
	Episodes iter.Seq2[envs.Episode, error]
}

// Only the beginning of a source is read, so that the memory reported is the model's and not the file's.
const (
	maxEpisodes = 10_000
	maxBytes    = 16 << 20
)

// defaultSource is the test splits of the model's world or, if that is not built in, the manifest's probes.
func defaultSource(manifest *bundle.Manifest) (Source, error) {
	if world, err := worlds.Find(manifest.Training.World); err == nil {
		return Source{"the test splits of " + world.Name(), worlds.Test(world)}, nil
	}
	var probes []struct {
		Trail struct{ Episode envs.Episode }
	}
	if err := json.Unmarshal(manifest.Probes, &probes); err != nil {
		return Source{}, fmt.Errorf("%s is %w: %w", bundle.ManifestFile, bundle.ErrDamaged, err)
	}
	return Source{"the probes in the manifest", func(yield func(envs.Episode, error) bool) {
		for _, probe := range probes {
			if !yield(probe.Trail.Episode, nil) {
				return
			}
		}
	}}, nil
}

// A deck deals distinct episodes, and starts again when it runs out.
type deck struct {
	name     string
	episodes []envs.Episode
	dealt    int
}

// newDeck reads a source as steps without labels. It shuffles them, since files are often sorted by length.
func newDeck(folder fs.FS, source Source) (*deck, error) {
	manifest, err := bundle.ReadManifest(folder)
	if err == nil && source.Episodes == nil {
		source, err = defaultSource(manifest)
	}
	if err != nil {
		return nil, err
	}
	d, seen, read, bytes := &deck{name: source.Name}, map[string]bool{}, 0, 0
	for episode, err := range source.Episodes {
		if err != nil {
			return nil, err
		}
		bare := envs.Episode{Start: episode.Start}
		for _, step := range episode.Steps {
			bare.Steps = append(bare.Steps, envs.Step{Text: step.Text, Observed: step.Observed})
		}
		if bare.Steps == nil {
			for _, text := range manifest.Text.Steps(episode.Prompt) {
				bare.Steps = append(bare.Steps, envs.Step{Text: text})
			}
		}
		written, err := json.Marshal(bare)
		if err != nil {
			return nil, err
		}
		if key := bundle.Digest(written); !seen[key] {
			bare.Line = episode.Line
			seen[key], d.episodes = true, append(d.episodes, bare)
		}
		if read, bytes = read+1, bytes+len(written); read == maxEpisodes || bytes >= maxBytes {
			break
		}
	}
	if len(d.episodes) == 0 {
		return nil, fmt.Errorf("there are no episodes in %s", d.name)
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(d.episodes), func(i, j int) { d.episodes[i], d.episodes[j] = d.episodes[j], d.episodes[i] })
	return d, nil
}

// deal returns the next episodes, and counts them in a sample.
func (d *deck) deal(n int, sample *Sample) []envs.Episode {
	episodes := make([]envs.Episode, n)
	for i := range episodes {
		if d.dealt >= len(d.episodes) {
			sample.Repeated++
		}
		episodes[i] = d.episodes[d.dealt%len(d.episodes)]
		d.dealt++
	}
	sample.Episodes += n
	return episodes
}
