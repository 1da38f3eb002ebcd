package export

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"reflect"
	"slices"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/onnxrt"
	"github.com/reseed/reseed/internal/stepgraph"
	"github.com/reseed/reseed/runtime"
)

// Episodes is a stream of episodes, as envs.Read gives.
type Episodes = iter.Seq2[envs.Episode, error]

// Parity compares a bundle with the run that it came from, on the run's validation episodes or on the given ones.
// With no run it compares with the outputs in the bundle's manifest, and given episodes check only that the
// runtime's fast paths agree with plain calls of the graph. A bundle that differs is no error: see the report.
func Parity(ctx context.Context, runPath string, folder fs.FS, episodes Episodes, options backend.Options) (*Report, error) {
	var source *trained
	if runPath != "" {
		var err error
		if source, err = loadRun(runPath); err != nil {
			return nil, err
		}
	}
	c, err := newChecker(folder, options)
	if err != nil {
		return nil, err
	}
	defer c.close()
	if source == nil {
		if err = c.againstProbes(ctx); err == nil && episodes != nil {
			err = c.onEpisodes(ctx, episodes, func(*stepgraph.Call, stepgraph.Stage) error { return nil })
		}
	} else {
		err = c.againstRun(ctx, source, episodes)
	}
	return c.finish(), err
}

// A checker holds a bundle open in each of the ways that parity reads it.
type checker struct {
	walker
	report Report
	bundle *bundle.Bundle
	// model loops in Go, and looped in the graph; that is nil if the bundle has no such graph.
	model, looped *runtime.Model
	third         thirdReader
	threads       int
	// probes gathers the reference's outputs on lone episodes, for a manifest.
	probes    []*probe
	differing map[string]int
}

func runtimeOptions(o backend.Options) []runtime.Option {
	return []runtime.Option{runtime.WithDevice(o.Device), runtime.WithThreads(o.Threads), runtime.WithLibrary(o.Library), runtime.WithoutChecksums(), runtime.WithLoop(false)}
}

func newChecker(folder fs.FS, o backend.Options) (c *checker, err error) {
	c = &checker{threads: o.Threads, differing: map[string]int{}}
	if c.model, err = runtime.Open(folder, runtimeOptions(o)...); err != nil {
		if b, readErr := bundle.Read(folder); readErr == nil && b.Altered != nil {
			err = b.Altered // the cause, where the other is a symptom
		}
		return nil, err
	}
	if err := c.open(folder, o); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *checker) open(folder fs.FS, o backend.Options) (err error) {
	if c.bundle, err = bundle.Read(folder); err != nil {
		return err
	}
	if c.Parts, err = bundle.Assemble(c.bundle.Card, c.bundle.Contents); err != nil {
		return err
	}
	c.report = Report{Device: c.model.Info().Device, Precision: c.bundle.Precision, Tolerance: cmp.Or(tolerances[c.bundle.Precision], tolerances[FP32])}
	graph := c.bundle.Contents[bundle.GraphFile]
	options := onnxrt.Options{Library: o.Library, Device: o.Device, Threads: o.Threads}
	if c.graph, err = stepgraph.Open(graph, c.Layout, stepgraph.Stages(c.Layout), options); err != nil {
		return err
	}
	if c.bundle.Contents[bundle.LoopFile] != nil {
		if c.looped, err = runtime.Open(folder, append(runtimeOptions(o), runtime.WithLoop(true))...); err != nil {
			return cmp.Or(c.bundle.Altered, err)
		}
	}
	c.third, err = newThirdReader(graph, c.Layout)
	return err
}

func (c *checker) close() {
	_ = c.model.Close() // nothing was written, so nothing can be lost
	if c.looped != nil {
		_ = c.looped.Close()
	}
	if c.graph != nil {
		_ = c.graph.Close()
	}
}

func (c *checker) finish() *Report {
	if c.report.stage(checksumsStage); c.bundle.Altered != nil {
		c.report.fail(checksumsStage, "%v", c.bundle.Altered)
	}
	c.report.finish()
	return &c.report
}

func (c *checker) againstRun(ctx context.Context, source *trained, episodes Episodes) error {
	c.report.Reference = "the run, on GoMLX's pure-Go backend"
	if mismatch := c.mismatch(source); mismatch != "" {
		c.report.fail(stepgraph.Encoder.String(), "the bundle is from another run: its %s differs", mismatch)
		return nil
	}
	reference, err := newReference(source, c.threads)
	if err != nil {
		return err
	}
	defer reference.close()
	if episodes == nil {
		episodes = source.validation(math.MaxInt)
	}
	return c.onEpisodes(ctx, episodes, func(call *stepgraph.Call, decided stepgraph.Stage) error {
		want, err := reference.run(&call.Batch)
		if err != nil {
			return err
		}
		for _, stage := range stepgraph.Stages(c.Layout) {
			c.report.compare(stage.String(), call.Results[stage], want[stage])
		}
		if c.report.FirstDifference == "" {
			c.report.Ties += c.countTies(call, decided, want[decided])
		}
		if len(c.probes) > 0 && c.probes[len(c.probes)-1].Trail == nil {
			c.probes[len(c.probes)-1].add(c.Layout, call, &want)
		}
		return c.askThirdReader(call, &want)
	})
}

// mismatch names a part, other than the weights, in which the bundle is not the run's model.
func (c *checker) mismatch(source *trained) string {
	ours, theirs := &c.bundle.Card, &source.Card
	for _, part := range []struct {
		name string
		a, b any
	}{
		{"network", ours.Network, theirs.Network}, {"schema", ours.Schema, theirs.Schema},
		{"tokenizer", c.bundle.Contents[bundle.TokenizerFile], source.files[bundle.TokenizerFile]},
	} {
		if !reflect.DeepEqual(part.a, part.b) {
			return part.name
		}
	}
	return ""
}

// countTies counts the choices that differ between two sets of scores that are within the tolerance.
func (c *checker) countTies(call *stepgraph.Call, stage stepgraph.Stage, want []float32) (ties int) {
	l, got := c.Layout, call.Results[stage]
	differ := func(a, b []float32) {
		x, _ := layout.Choose(a)
		if y, _ := layout.Choose(b); x != y {
			ties++
		}
	}
	if stage == stepgraph.Logits {
		for at := 0; at < len(got); at += l.HeadSize() {
			differ(got[at:][:l.HeadSize()], want[at:][:l.HeadSize()])
		}
		return ties
	}
	for at := 0; at < len(got); at += l.StateRows * l.Columns {
		for g := range l.Groups {
			differ(l.Scores(nil, got[at:], g), l.Scores(nil, want[at:], g))
		}
	}
	return ties
}

// askThirdReader has onnx-go compute the state head and the projection from the same inputs.
func (c *checker) askThirdReader(call *stepgraph.Call, want *stepgraph.Results) error {
	if c.Layout.Arch == layout.TextOnly {
		return nil
	}
	latents, err := c.third.run(stepgraph.Encoder.String(), stepgraph.Latents.String(), want[stepgraph.Encoder], c.Layout.Width, c.Layout.LatentWidth())
	if err != nil {
		return err
	}
	c.report.compare(thirdPrefix+stepgraph.Latents.String(), latents, want[stepgraph.Latents])
	projection, err := c.third.run("refed", stepgraph.Projection.String(), call.Refed, c.Layout.RefedWidth(), c.Layout.Width)
	if err == nil {
		c.report.compare(thirdPrefix+stepgraph.Projection.String(), projection, want[stepgraph.Projection])
	}
	return err
}

// mostSteps bounds an episode's part in parity.
const mostSteps = 12

// batchSizes are the batches that parity runs. The reference is slow on a pretrained network.
func (c *checker) batchSizes() []int {
	if c.Layout.Width >= 256 {
		return []int{1, 2}
	}
	return []int{1, 1, 3, 12}
}

// onEpisodes walks the first episodes that the model accepts, in batches of several sizes.
func (c *checker) onEpisodes(ctx context.Context, episodes Episodes, inspect func(*stepgraph.Call, stepgraph.Stage) error) error {
	sizes := c.batchSizes()
	usable, err := c.usable(ctx, episodes, sizes)
	if err != nil {
		return err
	}
	c.inspect, c.scripted = inspect, false
	for _, size := range sizes {
		batch := usable[:min(size, len(usable))]
		if usable = usable[len(batch):]; len(batch) == 0 {
			break
		}
		outcomes, err := c.model.PredictBatch(ctx, batch, runtime.BatchOptions{Trace: true})
		if err != nil {
			return err
		}
		trails := make([]*trail, len(batch))
		for i, o := range outcomes {
			trails[i] = &trail{Episode: o.Episode, Decisions: c.guess(o.Result.Answer)}
		}
		if size == 1 {
			c.probes = append(c.probes, &probe{})
		}
		if err := c.walk(ctx, trails); err != nil {
			return err
		}
		if size == 1 {
			c.probes[len(c.probes)-1].Trail = trails[0]
		}
		if err := c.compareAnswers(ctx, outcomes, trails); err != nil {
			return err
		}
	}
	return nil
}

// usable returns episodes, without their labels, that the model reads to the end.
func (c *checker) usable(ctx context.Context, episodes Episodes, sizes []int) (usable []envs.Episode, err error) {
	wanted, refusal := 0, errors.New("there are none")
	for _, size := range sizes {
		wanted += size
	}
	for given, err := range episodes {
		if err != nil {
			return nil, err
		}
		episode := envs.Episode{Start: given.Start}
		for _, step := range given.Steps {
			episode.Steps = append(episode.Steps, envs.Step{Text: step.Text, Observed: step.Observed})
		}
		if episode.Steps == nil {
			for _, text := range c.Card.Text.Steps(given.Prompt) {
				episode.Steps = append(episode.Steps, envs.Step{Text: text})
			}
		}
		episode.Steps = episode.Steps[:min(len(episode.Steps), mostSteps)]
		outcomes, err := c.model.PredictBatch(ctx, []envs.Episode{episode}, runtime.BatchOptions{})
		if err != nil {
			return nil, err
		}
		if err := outcomes[0].Err; err != nil && !errors.Is(err, runtime.ErrAnswerTooLong) && !errors.Is(err, runtime.ErrNotANumber) {
			refusal = fmt.Errorf("line %d: %w", given.Line, err)
		} else if usable = append(usable, episode); len(usable) == wanted {
			break
		}
	}
	if usable == nil {
		return nil, fmt.Errorf("the model accepts none of the episodes that parity could run on: %w", refusal)
	}
	return usable, nil
}

// compareAnswers holds the runtime's states and answers to those of the trails, and then the loop graph's.
func (c *checker) compareAnswers(ctx context.Context, outcomes []runtime.Outcome, trails []*trail) (err error) {
	r := &c.report
	if r.Episodes += len(trails); !slices.Contains(r.Batches, len(trails)) {
		r.Batches = append(r.Batches, len(trails))
	}
	if c.compareOutcomes(answersStage, outcomes, trails); c.looped == nil {
		return nil
	}
	episodes := make([]envs.Episode, len(trails))
	for i, t := range trails {
		episodes[i] = t.Episode
	}
	if outcomes, err = c.looped.PredictBatch(ctx, episodes, runtime.BatchOptions{Trace: true}); err == nil {
		c.compareOutcomes(loopStage, outcomes, trails)
	}
	return err
}

func (c *checker) compareOutcomes(stage string, outcomes []runtime.Outcome, trails []*trail) {
	r := &c.report
	for i, t := range trails {
		difference := c.difference(outcomes[i], t)
		if difference != "" && t.Margin <= 2*r.Tolerance {
			r.Ties++
		} else if difference != "" {
			c.differing[stage]++
			r.fail(stage, "%s", difference)
		}
	}
	r.stage(stage).Difference = float64(c.differing[stage]) / float64(r.Episodes)
}

func (c *checker) difference(o runtime.Outcome, t *trail) string {
	if len(o.Result.Steps) != len(t.States) {
		return fmt.Sprintf("the runtime fails: %v", o.Err)
	}
	for i, state := range t.States {
		if got := o.Result.Steps[i].State; state != nil && !slices.Equal(c.Layout.Codec.EncodeLabel(got), state) {
			text, _ := json.Marshal(got) // a state holds only strings, integers and booleans
			return fmt.Sprintf("after step %d the runtime's state is %s, and the trained model's is another", i+1, text)
		}
	}
	want := ""
	if written, ended := c.expand(t.Decisions); ended && c.Layout.AnswerLimit > 0 {
		want = c.Say(written[:len(written)-1])
	}
	if o.Result.Answer != want {
		return fmt.Sprintf("the runtime answers %q where the trained model answers %q", o.Result.Answer, want)
	}
	return ""
}
