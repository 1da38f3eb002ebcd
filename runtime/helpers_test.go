package runtime_test

import (
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/examples/greenhouse"
	"github.com/reseed/reseed/internal/modeltest"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/train"
)

func TestMain(m *testing.M) { modeltest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t testing.TB, folder fs.FS, options ...runtime.Option) *runtime.Model {
	t.Helper()
	model, err := runtime.Open(folder, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = model.Close() })
	return model
}

func shipped(t testing.TB, name string, options ...runtime.Option) *runtime.Model {
	t.Helper()
	folder, _ := pretrained.FS(name)
	return open(t, folder, options...)
}

func small(t testing.TB, arch string) fs.FS {
	_, bundle := modeltest.Small(t, arch)
	return os.DirFS(bundle)
}

func greenhouseEpisodes(count int, seed uint64) (episodes []envs.Episode) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		episodes = append(episodes, greenhouse.Episode(random, 1+random.IntN(7)))
	}
	return episodes
}

// fromEpisodes briefly trains a recurrent model that sees two earlier steps.
func fromEpisodes(t testing.TB, name, language string, episodes []envs.Episode) fs.FS {
	settings := train.Settings{Language: language, History: new(2), Width: 32, Layers: 2, Steps: 60, Batch: 32}
	if language == "open" {
		settings.Members = 2
	}
	_, bundle := modeltest.Model(t, name, train.Options{Settings: settings, Data: modeltest.File(t, episodes)})
	return os.DirFS(bundle)
}

// A subject is a bundle and episodes of its world.
type subject struct {
	name     string
	folder   fs.FS
	episodes []envs.Episode
}

func sessionSubjects(t testing.TB) []subject {
	cubes, _ := pretrained.FS("cubes")
	return []subject{
		{"two-pass", small(t, "two-pass"), modeltest.Episodes(t, "abcds", 40, 1, 7)},
		{"cubes", cubes, modeltest.Episodes(t, "cubes", 40, 1, 12)},
		{"history", fromEpisodes(t, "greenhouse", "closed", greenhouseEpisodes(1000, 1)), greenhouseEpisodes(40, 2)},
		{"linked", fromEpisodes(t, "linked", "open", greenhouseEpisodes(1000, 1)), greenhouseEpisodes(40, 2)},
	}
}

func prompt(steps []envs.Step) string {
	var texts []string
	for _, step := range steps {
		texts = append(texts, step.Text)
	}
	return strings.Join(texts, " ")
}

func sameStep(a, b runtime.Step) bool {
	return reflect.DeepEqual(a.State, b.State) && math.Abs(a.Confidence-b.Confidence) < 1e-4 && reflect.DeepEqual(a.Doubts, b.Doubts)
}

func sameResult(a, b runtime.Result) bool { return a.Answer == b.Answer && sameStep(a.Step, b.Step) }
