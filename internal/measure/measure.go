// Package measure times a model on the machine at hand: its latency, its throughput and its memory.
package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/runtime"
)

// Options are one call of Run.
type Options struct {
	// Source defaults to the test splits of the model's world, or else to the probes in its manifest.
	Source Source
	// Duration is shared evenly by the measurements. One that runs out of new episodes ends sooner.
	Duration time.Duration
	Threads  int
	Runtime  []runtime.Option
}

// A Report is what Run measured.
type Report struct {
	Architecture string `json:"architecture"`
	Precision    string `json:"precision"`
	Device       string `json:"device"`
	Threads      int    `json:"threads"`
	Processor    string `json:"processor"`

	Source   string `json:"source"`
	Distinct int    `json:"distinct_episodes"`
	// Remembers says what the runtime does not compute again when it recurs, even in a new episode.
	Remembers string `json:"remembers"`

	OpenMS      float64 `json:"open_ms"`
	FirstCallMS float64 `json:"first_call_ms"`
	Predict     Latency `json:"predict"`
	// Observe is nil for a model without sessions.
	Observe *Latency   `json:"observe"`
	Batch   Throughput `json:"batch"`

	// The peaks of the whole process's resident memory, without a GPU's own.
	OpenMB float64 `json:"open_memory_mb"`
	PeakMB float64 `json:"peak_memory_mb"`
}

// A Sample counts one measurement's episodes.
type Sample struct {
	Episodes int `json:"episodes"`
	// Repeated episodes had been through the model before.
	Repeated int `json:"repeated"`
	// Refused episodes are left out of the figures.
	Refused int `json:"refused"`

	refusal error
}

// A Latency is the times of single calls, one after another.
type Latency struct {
	Sample
	Calls int     `json:"calls"`
	P50   float64 `json:"p50_ms"`
	P90   float64 `json:"p90_ms"`
	P99   float64 `json:"p99_ms"`
	Max   float64 `json:"max_ms"`
}

// A Throughput is the rate of PredictBatch.
type Throughput struct {
	Sample
	Size              int     `json:"batch_size"`
	EpisodesPerSecond float64 `json:"episodes_per_second"`
	StepsPerSecond    float64 `json:"steps_per_second"`
}

const (
	// fewestEpisodes is the least that a measurement takes if it has the time, even if they have to repeat.
	fewestEpisodes = 100
	smallestBatch  = 8
	largestBatch   = 256
)

type bench struct {
	*deck
	model *runtime.Model
	// share and quota are each measurement's time and episodes.
	share time.Duration
	quota int
}

// Run opens the bundle in folder and times it.
func Run(ctx context.Context, folder fs.FS, o Options) (r Report, err error) {
	began := time.Now()
	model, err := runtime.Open(folder, append(slices.Clip(o.Runtime), runtime.WithThreads(o.Threads))...)
	if err != nil {
		return r, err
	}
	defer model.Close()
	info := model.Info()
	r = Report{
		OpenMS: milliseconds(time.Since(began)), Architecture: info.Architecture, Precision: info.Precision,
		Device: info.Device, Threads: o.Threads, Processor: Processor(), Remembers: "each sentence's tokens",
	}
	if info.Architecture == "recurrent" {
		r.Remembers = "each sentence's tokens, keys and values, and each state's answer"
	}
	if r.OpenMB, err = peakMB(); err != nil {
		return r, err
	}
	b, measurements := &bench{model: model}, 2
	if b.deck, err = newDeck(folder, o.Source); err != nil {
		return r, err
	}
	if info.Sessions {
		measurements++
	}
	r.Source, r.Distinct = b.name, len(b.episodes)
	b.share, b.quota = o.Duration/time.Duration(measurements), max((len(b.episodes)-1)/measurements, fewestEpisodes)

	began = time.Now()
	if _, err := model.PredictBatch(ctx, b.deal(1, new(Sample)), runtime.BatchOptions{}); err != nil {
		return r, err
	}
	r.FirstCallMS = milliseconds(time.Since(began))
	if r.Predict, err = b.latency(ctx, b.predict); err != nil {
		return r, err
	}
	if info.Sessions {
		observe, err := b.latency(ctx, b.observe)
		if r.Observe = &observe; err != nil {
			return r, err
		}
	}
	if r.Batch, err = b.throughput(ctx, r.Predict.P50); err != nil {
		return r, err
	}
	r.PeakMB, err = peakMB()
	return r, err
}

// goesOn reports whether a measurement should take more episodes. It always tries for one that is answered.
func (b *bench) goesOn(s *Sample, began time.Time) bool {
	return s.Episodes < b.quota && (s.Episodes == s.Refused || time.Since(began) < b.share)
}

// note counts a refusal, and returns any other error.
func (s *Sample) note(episode envs.Episode, err error) error {
	if !errors.As(err, new(*runtime.InputError)) {
		return err
	}
	s.Refused++
	s.refusal = cmp.Or(s.refusal, fmt.Errorf("line %d: %w", episode.Line, err))
	return nil
}

func (b *bench) check(s *Sample) error {
	if s.Refused < s.Episodes {
		return nil
	}
	return fmt.Errorf("the model refused all %d episodes that it was given from %s, such as %w", s.Episodes, b.name, s.refusal)
}

func (b *bench) latency(ctx context.Context, calls func(context.Context, envs.Episode) ([]float64, error)) (l Latency, err error) {
	var all []float64
	for began := time.Now(); b.goesOn(&l.Sample, began); {
		episode := b.deal(1, &l.Sample)[0]
		if times, err := calls(ctx, episode); err == nil {
			all = append(all, times...)
		} else if err := l.note(episode, err); err != nil {
			return l, err
		}
	}
	if err := b.check(&l.Sample); err != nil {
		return l, err
	}
	l.Calls, l.P50, l.P90, l.P99, l.Max = len(all), Percentile(all, 50), Percentile(all, 90), Percentile(all, 99), slices.Max(all)
	return l, nil
}

// predict does what Model.Predict does, for an episode that may also have a start and observations.
func (b *bench) predict(ctx context.Context, episode envs.Episode) ([]float64, error) {
	began := time.Now()
	outcomes, err := b.model.PredictBatch(ctx, []envs.Episode{episode}, runtime.BatchOptions{})
	if err != nil {
		return nil, err
	}
	return []float64{milliseconds(time.Since(began))}, outcomes[0].Err
}

func (b *bench) observe(ctx context.Context, episode envs.Episode) (times []float64, err error) {
	session, err := b.model.NewSession()
	perceive := func(state envs.State) {
		if err == nil && state != nil {
			_, err = session.Perceive(state)
		}
	}
	perceive(episode.Start)
	for _, step := range episode.Steps {
		if perceive(step.Observed); err != nil {
			break
		}
		began := time.Now()
		_, err = session.Observe(ctx, step.Text)
		times = append(times, milliseconds(time.Since(began)))
	}
	return times, err
}

// throughput sizes its batches, by the time of one episode alone, so that one fits in the measurement.
func (b *bench) throughput(ctx context.Context, aloneMS float64) (t Throughput, err error) {
	t.Size = min(int(min(max(milliseconds(b.share)/aloneMS, smallestBatch), largestBatch)), b.quota)
	began, steps := time.Now(), 0
	for b.goesOn(&t.Sample, began) {
		outcomes, err := b.model.PredictBatch(ctx, b.deal(min(t.Size, b.quota-t.Episodes), &t.Sample), runtime.BatchOptions{})
		if err != nil {
			return t, err
		}
		for _, outcome := range outcomes {
			if outcome.Err == nil {
				steps += len(outcome.Episode.Steps)
			} else if err := t.note(outcome.Episode, outcome.Err); err != nil {
				return t, err
			}
		}
	}
	seconds := time.Since(began).Seconds()
	t.EpisodesPerSecond, t.StepsPerSecond = float64(t.Episodes-t.Refused)/seconds, float64(steps)/seconds
	return t, b.check(&t.Sample)
}

// Percentile is the smallest of the values that at least the given percentage of them do not exceed.
func Percentile(values []float64, percent float64) float64 {
	rank := int(math.Ceil(percent * float64(len(values)) / 100))
	return slices.Sorted(slices.Values(values))[max(rank, 1)-1]
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
