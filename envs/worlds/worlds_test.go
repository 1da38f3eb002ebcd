package worlds

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/abcds"
	"github.com/reseed/reseed/envs/cubes"
	"github.com/reseed/reseed/envs/house"
)

type episodes = iter.Seq2[envs.Episode, error]

func collect(t testing.TB, seq episodes) (all []envs.Episode) {
	t.Helper()
	for episode, err := range seq {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, episode)
	}
	return all
}

func file(t testing.TB, all []envs.Episode) []byte {
	t.Helper()
	var out bytes.Buffer
	for _, episode := range all {
		if err := envs.Write(&out, episode); err != nil {
			t.Fatal(err)
		}
	}
	return out.Bytes()
}

func firstError(seq episodes) error {
	for _, err := range seq {
		if err != nil {
			return err
		}
	}
	return nil
}

func lengths(all []envs.Episode) map[int]int {
	counts := map[int]int{}
	for _, episode := range all {
		if episode.Start != nil {
			counts[len(episode.Steps)]++
		} else {
			counts[len(episode.Steps)-1]++
		}
	}
	return counts
}

func TestFind(t *testing.T) {
	for _, name := range []string{"abcds", "cubes", "house"} {
		if w, err := Find(name); err != nil || w.Name() != name {
			t.Errorf("Find(%q) = %v, %v", name, w, err)
		}
	}
	if _, err := Find("cube"); err == nil || !strings.Contains(err.Error(), `did you mean "cubes"`) {
		t.Errorf("got %v", err)
	}
}

func TestGeneratedEpisodesSurviveTheirFile(t *testing.T) {
	for _, w := range table {
		for _, seq := range []episodes{Generate(w, 100, 0, 10, 1), Training(w, Varied, 100, 1)} {
			want := collect(t, seq)
			if got := collect(t, envs.Read(bytes.NewReader(file(t, want)), "file")); !reflect.DeepEqual(got, want) {
				t.Errorf("%s changed on the way", w.Name())
			}
			if first, last := string(want[0].ID), string(want[99].ID); first != `"e1"` || last != `"e100"` {
				t.Errorf("the ids run from %s to %s", first, last)
			}
		}
	}
}

func TestLengthsAreEven(t *testing.T) {
	for _, w := range table {
		shortest, _ := w.Lengths()
		for seq, want := range map[*episodes][2]int{
			new(Generate(w, 2000, 6, 10, 1)): {6, 10},
			new(Generate(w, 2000, 7, 7, 1)):  {7, 7},
			new(Training(w, Even, 2000, 1)):  {max(1, shortest), 5},
		} {
			counts, share := lengths(collect(t, *seq)), 2000/(want[1]-want[0]+1)
			for length := want[0]; length <= want[1]; length++ {
				if counts[length] < share*85/100 || len(counts) != want[1]-want[0]+1 {
					t.Errorf("%s, %v: %v", w.Name(), want, counts)
				}
			}
		}
	}
}

func TestErrors(t *testing.T) {
	for want, seq := range map[string]episodes{
		"house have 2 to 10 actions, not 11 to 20": Generate(house.World{}, 1, 11, 20, 1),
		"house have 2 to 10 actions, not 1":        Generate(house.World{}, 1, 1, 1, 1),
		"not 5 to 3":                               Generate(cubes.World{}, 1, 5, 3, 1),
		"not -1":                                   Generate(abcds.World{}, 1, -1, -1, 1),
		`unknown mix "papr"`:                       Training(cubes.World{}, "papr", 1, 1),
		"at most 262144 training episodes":         Training(abcds.World{}, Paper, 1<<18+1, 1),
	} {
		if err := firstError(seq); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestStreamsRepeatAndStayApart(t *testing.T) {
	for _, w := range table {
		streams := map[string]episodes{"generate": Generate(w, 20, 1, 5, 0), "generate, another seed": Generate(w, 20, 1, 5, 1)}
		for _, mix := range []Mix{Even, Paper, Varied} {
			streams["training "+string(mix)] = Training(w, mix, 20, 0)
			streams["validation "+string(mix)] = Validation(w, mix, 20, 0)
		}
		seen := map[string]string{}
		for name, seq := range streams {
			data := string(file(t, collect(t, seq)))
			if data != string(file(t, collect(t, seq))) {
				t.Errorf("%s, %s does not repeat", w.Name(), name)
			}
			if other, ok := seen[data]; ok {
				t.Errorf("%s: %s equals %s", w.Name(), name, other)
			}
			seen[data] = name
		}
	}
}

// Published figures are measured on these splits, so a change to a world that alters them must be deliberate.
func TestTestSplitsNeverChange(t *testing.T) {
	for w, want := range map[envs.World]string{
		abcds.World{}: "bb3d7991d139ea14",
		cubes.World{}: "997746fafd3bcb79",
		house.World{}: "4c0912ebc0dd5e59",
	} {
		all := collect(t, Test(w))
		if got := lengths(all); !maps.Equal(got, map[int]int{6: 2000, 7: 2000, 8: 2000, 9: 2000, 10: 2000}) {
			t.Errorf("%s has the lengths %v", w.Name(), got)
		}
		if got := fmt.Sprintf("%.8x", sha256.Sum256(file(t, all))); got != want {
			t.Errorf("%s has the hash %s, want %s", w.Name(), got, want)
		}
		if generated := collect(t, Generate(w, 20, 6, 6, 0)); reflect.DeepEqual(generated, all[:20]) {
			t.Errorf("%s: seed 0 generates the test split", w.Name())
		}
	}
}

func TestThePaperDealsEachABCDsSequenceOnce(t *testing.T) {
	const count = 20_000
	all := slices.Concat(collect(t, Training(abcds.World{}, Paper, count, 3)), collect(t, Validation(abcds.World{}, Paper, count, 3)))
	seen := map[string]bool{}
	for _, episode := range all {
		var actions string
		for _, step := range episode.Steps[1:] {
			actions += step.Text
		}
		seen[actions] = true
	}
	if len(seen) != len(all) {
		t.Errorf("%d sequences in %d episodes", len(seen), len(all))
	}
	if share := float64(lengths(all)[5]) / float64(len(all)); share < 0.915 || share > 0.931 {
		t.Errorf("%.3f have five actions, want 0.923", share)
	}
}

func TestVariedBeginsActionsBothWays(t *testing.T) {
	for _, w := range table {
		seen := map[[2]bool]bool{}
		for _, episode := range collect(t, Training(w, Varied, 200, 1)) {
			actions := episode.Steps
			if episode.Start == nil {
				if actions = actions[1:]; strings.HasPrefix(episode.Steps[0].Text, "Then ") {
					t.Fatalf("the opening is %q", episode.Steps[0].Text)
				}
			}
			if len(actions) > TrainingMaxActions {
				t.Fatalf("%s has %d actions", w.Name(), len(actions))
			}
			for i, step := range actions {
				seen[[2]bool{i == 0, strings.HasPrefix(step.Text, envs.LaterAction)}] = true
			}
		}
		if len(seen) != 4 {
			t.Errorf("%s has only %v", w.Name(), seen)
		}
	}
}

func TestSchemas(t *testing.T) {
	for w, want := range map[envs.World][2]int{ // groups, and their values in all
		abcds.World{}: {1, 4},
		cubes.World{}: {10, 50},
		house.World{}: {4 * 13, 4 * (100 + 8*2 + 3 + 3 + 5 + 5)},
	} {
		training, err := envs.LoadTraining(Training(w, Varied, 2048, 1), w.Name(), envs.MissingAsk)
		if err != nil {
			t.Fatal(err)
		}
		codec, err := envs.NewCodec(training.Schema)
		if err != nil {
			t.Fatal(err)
		}
		got := [2]int{len(codec.Groups()), 0}
		for _, group := range codec.Groups() {
			got[1] += len(group.Values)
		}
		if got != want {
			t.Errorf("%s: got %v, want %v", w.Name(), got, want)
		}
		if _, err := envs.LoadValidation(Validation(w, Varied, 256, 1), "validation", envs.MissingAsk, training); err != nil {
			t.Error(err)
		}
	}
}

func TestTheLongestEpisodeFitsALine(t *testing.T) {
	data := file(t, collect(t, Generate(cubes.World{}, 1, envs.MaxActions, envs.MaxActions, 1)))
	if got := collect(t, envs.Read(bytes.NewReader(data), "long")); len(got[0].Steps) != 1+envs.MaxActions {
		t.Errorf("read %d steps", len(got[0].Steps))
	}
}

// Each benchmark's operation is 10,000 episodes.
func Benchmark(b *testing.B) {
	const count = 10_000
	for _, w := range table {
		test := collect(b, Test(w))
		data := file(b, test)
		run := func(name string, operation func() error) {
			b.Run(w.Name()+"/"+name, func(b *testing.B) {
				for b.Loop() {
					if err := operation(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "episodes/s")
			})
		}
		load := func(seq episodes) error {
			_, err := envs.LoadTraining(seq, "data", envs.MissingAsk)
			return err
		}
		run("generate", func() error { return firstError(Test(w)) })
		run("write", func() (err error) {
			for i := 0; i < count && err == nil; i++ {
				err = envs.Write(io.Discard, test[i])
			}
			return err
		})
		run("read", func() error { return firstError(envs.Read(bytes.NewReader(data), "data")) })
		run("load-file", func() error { return load(envs.Read(bytes.NewReader(data), "data")) })
		run("load-varied", func() error { return load(Training(w, Varied, count, 1)) })
	}
}
