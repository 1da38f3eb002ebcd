package pretrained_test

import (
	"io/fs"
	"reflect"
	"slices"
	"testing"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/cubes"
	"github.com/reseed/reseed/export"
	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/modeltest"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/evaluate"
)

func open(t *testing.T, name string) *runtime.Model {
	folder, _ := pretrained.FS(name)
	model, err := runtime.Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = model.Close() })
	return model
}

func TestBundlesAreSmallAndPassParity(t *testing.T) {
	for _, name := range pretrained.Names() {
		folder, _ := pretrained.FS(name)
		entries, _ := fs.ReadDir(folder, ".")
		size := int64(0)
		for _, entry := range entries {
			info, _ := entry.Info()
			size += info.Size()
		}
		if report, err := export.Parity(t.Context(), "", folder, nil, backend.Options{}); err != nil || !report.Passed || size > 2e6 {
			t.Errorf("%s: %d bytes, %+v, %v", name, size, report, err)
		}
	}
}

func TestAccuracyFarPastTheTrainingLengths(t *testing.T) {
	for _, c := range []struct {
		world               string
		count, fewest, most int
		atLeast             float64
	}{
		{"abcds", 500, 6, 10, 1}, {"abcds", 2, 10_000, 10_000, 1}, {"cubes", 500, 6, 10, 1}, {"cubes", 10, 1000, 1000, 1},
		{"house", 500, 6, 10, 0.99},
	} {
		episodes := modeltest.Stream(modeltest.Episodes(t, c.world, c.count, c.fewest, c.most))
		report, err := evaluate.Run(t.Context(), open(t, c.world), episodes)
		if err != nil || *report.Answer < c.atLeast || *report.Step < c.atLeast || *report.CalibrationError > 0.05 {
			t.Errorf("%+v: answers %v, steps %v, calibration error %v (%v)", c, *report.Answer, *report.Step, *report.CalibrationError, err)
		}
	}
}

func TestEveryTransitionOfCubes(t *testing.T) {
	model, count, wrong := open(t, "cubes"), 0, 0
	for arrangements := range slices.Chunk(cubes.Arrangements(), 200) {
		var episodes []envs.Episode
		for _, a := range arrangements {
			for _, move := range a.Moves() {
				after := a.After(move)
				episodes = append(episodes, envs.Episode{Start: a.State(), Steps: []envs.Step{{Text: move.Text(false), State: after.State()}}, Answer: after.Answer()})
			}
		}
		outcomes, err := model.PredictBatch(t.Context(), episodes, runtime.BatchOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range outcomes {
			if count++; !reflect.DeepEqual(o.Result.State, o.Episode.Steps[0].State) || o.Result.Answer != o.Episode.Answer || o.Result.Confidence < 0.5 {
				wrong++
			}
		}
	}
	if count != 302_400 || wrong > 0 {
		t.Errorf("%d of %d transitions have a wrong state, a wrong answer or a low confidence", wrong, count)
	}
}

func TestHouseOnThePapersExample(t *testing.T) {
	result, err := open(t, "house").Predict(t.Context(), `There is a desk, a kettle, a bathtub, and a bench. The robot picks up the kettle.
		Then the robot places the kettle in the bathtub. Then the robot turns on the bathtub. Then the robot turns off the bathtub.
		Then the robot picks up the kettle. Then the robot places the kettle on the bench. Then the robot turns on the kettle.
		Then the robot turns off the kettle. Then the robot picks up the kettle.
		Then the robot empties out the contents of the kettle onto the desk.`)
	if want := "The desk is now wet, and hot. The kettle is now being held by the robot, and hot."; err != nil || result.Answer != want {
		t.Errorf("%+v, %v", result, err)
	}
}
