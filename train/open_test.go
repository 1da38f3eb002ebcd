package train_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/examples/greenhouse"
	"github.com/reseed/reseed/internal/modeltest"
	"github.com/reseed/reseed/internal/modeltest/marina"
	"github.com/reseed/reseed/internal/run"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/evaluate"
	"github.com/reseed/reseed/train"
)

func TestAnOpenLanguageIsLearntFromASmallLog(t *testing.T) {
	settings := train.Settings{Seed: 1, Steps: 1200, Members: 1, Width: 48, Layers: 3}
	_, bundle := modeltest.Model(t, "marina", train.Options{Settings: settings, Data: modeltest.File(t, marina.Episodes(1000, 5, 1))})
	model, err := runtime.Open(os.DirFS(bundle))
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	report, err := evaluate.Run(t.Context(), model, modeltest.Stream(marina.Episodes(500, 5, 2)))
	if err != nil {
		t.Fatal(err)
	}
	confident := report.ByConfidence[8]
	t.Logf("last states %.3f, calibration error %.3f; %.2f kept at %.3f", *report.State, *report.CalibrationError, confident.Kept, *confident.Accuracy)
	if model.Info().Language != "open" || report.Refused > 0 || *report.State < 0.8 || *report.CalibrationError > 0.1 || *confident.Accuracy < 0.9 {
		t.Error("want an open language, 80% right, an error under 0.1, and 90% right above a confidence of 0.8")
	}
}

func TestAResumedEnsembleEqualsAnUnbrokenOne(t *testing.T) {
	options := func(out string) train.Options {
		o := train.Options{Out: out, Data: modeltest.File(t, marina.Episodes(200, 4, 1))}
		o.Settings, o.Compute.Threads = train.Settings{Language: "open", Steps: 12, Members: 2, Width: 16, Layers: 1}, 1
		return o
	}
	unbroken, _ := modeltest.Model(t, "ensemble", options(""))
	out := filepath.Join(t.TempDir(), "run")
	interrupt(t, options(out), 5, func() {})
	if _, err := train.Train(t.Context(), options(out)); err != nil {
		t.Fatal(err)
	}
	want, _ := run.Load(unbroken)
	if got, err := run.Load(out); err != nil || !reflect.DeepEqual(got.Tensors, want.Tensors) {
		t.Fatalf("the weights differ (%v)", err)
	}
}

func TestAPretrainedEncoderTrainsAndPassesParity(t *testing.T) {
	var episodes []envs.Episode
	for random := rand.New(rand.NewPCG(1, 1)); len(episodes) < 20; {
		episodes = append(episodes, greenhouse.Episode(random, 1))
	}
	settings := train.Settings{Language: "open", Backbone: "minilm", Steps: 2, Members: 1, Width: 16, Layers: 1, Batch: 2}
	modeltest.Model(t, "minilm", train.Options{Settings: settings, Data: modeltest.File(t, episodes)})

	o := small(t, "two-pass")
	o.Backbone = "minilm"
	_, err := train.Train(t.Context(), o)
	wantError(t, err, "minilm", "open language")
}

func TestExportMeasuresHealing(t *testing.T) {
	// The lamp's colour is a toss-up until a later step names it, so every mistake heals.
	var episodes []envs.Episode
	for i, random := 0, rand.New(rand.NewPCG(1, 1)); i < 600; i++ {
		lamp := func(colour string) envs.State { return envs.State{"lamp": {"colour": colour}} }
		episodes = append(episodes, envs.Episode{Steps: []envs.Step{
			{Text: "the lamp flickers", State: lamp([]string{"red", "green"}[random.IntN(2)])}, {Text: "it turns blue", State: lamp("blue")},
		}})
	}
	settings := train.Settings{Language: "open", Steps: 100, Members: 1, Width: 16, Layers: 1}
	_, bundle := modeltest.Model(t, "healing", train.Options{Settings: settings, Data: modeltest.File(t, episodes)})
	model, err := runtime.Open(os.DirFS(bundle))
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	outcomes, err := model.PredictBatch(t.Context(), episodes[:1], runtime.BatchOptions{Trace: true})
	if steps := outcomes[0].Result.Steps; err != nil || steps[0].Confidence > 0.7 || steps[1].Confidence < 0.8 {
		t.Errorf("got %+v (%v), want a doubt that passes", steps, err)
	}
}
