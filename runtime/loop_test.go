package runtime_test

import (
	"os"
	"testing"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/modeltest"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/train"
)

func TestTheLoopInTheGraphAgreesWithTheLoopInGo(t *testing.T) {
	short := modeltest.Episodes(t, "abcds", 30, 1, 9)
	short = append(short, envs.Episode{Prompt: "The walrus sings."}, modeltest.Episodes(t, "abcds", 1, 200, 200)[0])
	babbling := modeltest.Settings("text-only")
	babbling.Steps = 2 // its answers run to their limit
	_, babbler := modeltest.Model(t, "babbler", train.Options{Settings: babbling})
	watched := greenhouseEpisodes(20, 4)
	for i, episode := range watched {
		last := len(episode.Steps) - 1
		if episode.Steps[last].Observed = (envs.State{"can": {"full": i%2 == 0}}); i%3 == 0 {
			watched[i] = envs.Episode{Start: episode.Steps[0].State, Steps: episode.Steps[1:]}
		}
	}
	cubes, _ := pretrained.FS("cubes")
	for _, s := range []subject{
		{"two-pass", small(t, "two-pass"), short}, {"text-only", small(t, "text-only"), short}, {"babbler", os.DirFS(babbler), short},
		{"long stories", cubes, modeltest.Episodes(t, "cubes", 12, 1, 400)},
		{"history and perception", fromEpisodes(t, "greenhouse", "closed", greenhouseEpisodes(1000, 1)), watched},
	} {
		inGo, inGraph := open(t, s.folder), open(t, s.folder, runtime.WithLoop(true), runtime.WithThreads(1))
		want := must(inGo.PredictBatch(t.Context(), s.episodes, runtime.BatchOptions{Trace: true}))
		got := must(inGraph.PredictBatch(t.Context(), s.episodes, runtime.BatchOptions{Trace: true}))
		got[0] = must(inGraph.PredictBatch(t.Context(), s.episodes[:1], runtime.BatchOptions{Trace: true}))[0]
		if !inGraph.HasLooped() {
			t.Errorf("%s did not run the loop graph", s.name)
		}
		for i, o := range got {
			same := runtime.Code(o.Err) == runtime.Code(want[i].Err) && sameResult(o.Result, want[i].Result) && len(o.Result.Steps) == len(want[i].Result.Steps)
			for step := 0; same && step < len(o.Result.Steps); step++ {
				same = sameStep(o.Result.Steps[step], want[i].Result.Steps[step])
			}
			if !same {
				t.Fatalf("%s, episode %d: the graph gives %+v (%v), and Go %+v (%v)", s.name, i+1, o.Result, o.Err, want[i].Result, want[i].Err)
			}
		}
	}
}

func TestASessionGoesOnInTheLoopGraph(t *testing.T) {
	folder := fromEpisodes(t, "greenhouse", "closed", greenhouseEpisodes(1000, 1))
	inGo, inGraph := must(open(t, folder).NewSession()), must(open(t, folder, runtime.WithLoop(true)).NewSession())
	for _, episode := range greenhouseEpisodes(6, 5) {
		for _, step := range episode.Steps[min(inGo.Steps(), 1):] {
			if got, want := must(inGraph.Observe(t.Context(), step.Text)), must(inGo.Observe(t.Context(), step.Text)); !sameStep(got, want) {
				t.Fatalf("step %d: the graph gives %+v, and Go %+v", inGo.Steps(), got, want)
			}
		}
	}
}
