package runtime_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/modeltest"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/train"
)

func TestRuntimeImportsNoTrainingAndNoWorld(t *testing.T) {
	for line := range strings.Lines(string(must(exec.Command("go", "list", "-deps", ".", "./evaluate").Output()))) {
		for _, banned := range []string{"gomlx", "gorgonia", "reseed/envs/", "reseed/models", "reseed/train", "reseed/export"} {
			if strings.Contains(line, banned) {
				t.Errorf("runtime imports %s", line)
			}
		}
	}
}

func TestSameResultAloneInAnyBatchAndInAnyOrder(t *testing.T) {
	subjects := append(sessionSubjects(t), subject{"text-only", small(t, "text-only"), modeltest.Episodes(t, "abcds", 40, 1, 7)})
	for _, s := range subjects {
		alone, first := map[string]runtime.Result{}, open(t, s.folder)
		for _, episode := range s.episodes {
			alone[prompt(episode.Steps)] = must(first.Predict(t.Context(), prompt(episode.Steps)))
		}
		random := rand.New(rand.NewPCG(1, 2))
		for _, size := range []int{2, 7, 40} {
			model := open(t, s.folder) // with nothing remembered
			random.Shuffle(len(s.episodes), func(i, j int) { s.episodes[i], s.episodes[j] = s.episodes[j], s.episodes[i] })
			for batch := range slices.Chunk(s.episodes, size) {
				for i, o := range must(model.PredictBatch(t.Context(), batch, runtime.BatchOptions{})) {
					if want := alone[prompt(batch[i].Steps)]; o.Err != nil || !sameResult(o.Result, want) {
						t.Fatalf("%s in a batch of %d: %+v (%v), alone: %+v", s.name, size, o.Result, o.Err, want)
					}
				}
			}
		}
	}
}

func TestLabelsAreNeverRead(t *testing.T) {
	episodes, decoys := modeltest.Episodes(t, "cubes", 5, 4, 4), modeltest.Episodes(t, "cubes", 6, 4, 4)[1:]
	for e, decoy := range decoys {
		for i := range decoy.Steps {
			decoy.Steps[i].Text = episodes[e].Steps[i].Text
		}
	}
	for e, o := range must(shipped(t, "cubes").PredictBatch(t.Context(), decoys, runtime.BatchOptions{})) {
		if o.Result.Answer != episodes[e].Answer {
			t.Errorf("got %q, want %q", o.Result.Answer, episodes[e].Answer)
		}
	}
}

func TestStreamKeepsOrderAndGoesOnAfterABadLine(t *testing.T) {
	model, episodes := shipped(t, "abcds"), modeltest.Episodes(t, "abcds", 1500, 1, 9)
	var file strings.Builder
	for i, episode := range episodes {
		if i == 700 {
			file.WriteString("{broken\n")
		} else if err := envs.Write(&file, episode); err != nil {
			t.Fatal(err)
		}
	}
	i := 0
	for o, err := range model.Stream(t.Context(), envs.Read(strings.NewReader(file.String()), "file"), runtime.BatchOptions{}) {
		if err != nil || i == 700 && runtime.Code(o.Err) != "bad_input" || i != 700 && o.Result.Answer != episodes[i].Answer {
			t.Fatalf("line %d: %+v, %v", i+1, o, err)
		}
		i++
	}
	if i != len(episodes) {
		t.Errorf("%d outcomes for %d lines", i, len(episodes))
	}
}

func TestStreamAnswersBeforeItsInputEnds(t *testing.T) {
	reader, writer := io.Pipe()
	defer writer.Close()
	go func() { _, _ = io.WriteString(writer, "The robot is facing east.\n") }()
	for o, err := range shipped(t, "abcds").Stream(t.Context(), envs.ReadPrompts(reader, "pipe"), runtime.BatchOptions{}) {
		if err != nil || o.Result.State["robot"]["facing"] != "east" {
			t.Fatal(o, err)
		}
		return
	}
	t.Fatal("no outcome")
}

func TestConcurrentCallsAndClose(t *testing.T) {
	model, episodes := shipped(t, "cubes"), modeltest.Episodes(t, "cubes", 50, 2, 9)
	var working, done sync.WaitGroup
	for worker := range 8 {
		working.Add(1)
		done.Go(func() {
			begun := sync.OnceFunc(working.Done)
			defer begun()
			for i := worker; ; i++ {
				episode := episodes[i%len(episodes)]
				result, err := model.Predict(t.Context(), prompt(episode.Steps))
				if errors.Is(err, runtime.ErrClosed) {
					return
				} else if err != nil || result.Answer != episode.Answer {
					t.Errorf("got %q, %v; want %q", result.Answer, err, episode.Answer)
					return
				}
				if i > worker+20 {
					begun()
				}
			}
		})
	}
	working.Wait()
	if err := errors.Join(model.Close(), model.Close()); err != nil {
		t.Error(err)
	}
	done.Wait()
	if _, err := model.NewSession(); !errors.Is(err, runtime.ErrClosed) {
		t.Errorf("got %v after Close", err)
	}
}

func TestCancellingStopsALongStory(t *testing.T) {
	model, long := shipped(t, "abcds"), "The robot is facing east."+strings.Repeat(" Then the robot turns left.", 500_000)
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := model.Predict(ctx, long); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if result, err := model.Predict(t.Context(), "The robot is facing east."); err != nil || result.State["robot"]["facing"] != "east" {
		t.Errorf("afterwards: %+v, %v", result, err)
	}
}

// Only a wide network has a pool of threads, which spin while a call runs.
func TestAnIdleModelTakesNoCPU(t *testing.T) {
	settings := modeltest.Settings("recurrent")
	settings.Width, settings.Layers, settings.Steps = 256, 1, 1
	_, bundle := modeltest.Model(t, "wide", train.Options{Settings: settings})
	model := open(t, os.DirFS(bundle), runtime.WithThreads(4))
	must(model.PredictBatch(t.Context(), modeltest.Episodes(t, "abcds", 50, 3, 3), runtime.BatchOptions{}))
	debug.FreeOSMemory() // so that no collection is under way
	used := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			t.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	time.Sleep(300 * time.Millisecond)
	if busy := used() - before; busy > 100*time.Millisecond {
		t.Errorf("%s of CPU with no call under way", busy)
	}
}

func TestCUDAIsNeverAQuietRunOnTheCPU(t *testing.T) {
	model, err := runtime.Open(small(t, "recurrent"), runtime.WithDevice("cuda"))
	if err == nil { // this machine has a GPU
		defer model.Close()
		if model.Info().Device != "cuda" {
			t.Errorf("the device is %s", model.Info().Device)
		}
	} else if !strings.Contains(strings.ToLower(err.Error()), "cuda") {
		t.Errorf("the error does not name the cause: %v", err)
	}
}
