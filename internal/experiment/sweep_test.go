package experiment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gofrs/flock"

	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/llm"
	"github.com/reseed/reseed/internal/llm/llmtest"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/train"
)

type notes []string

func (n *notes) count(prefix string) int {
	return len(slices.DeleteFunc(slices.Clone(*n), func(note string) bool { return !strings.HasPrefix(note, prefix) }))
}

func shipped(name string) (fs.FS, error) {
	if folder, found := pretrained.FS(name); found {
		return folder, nil
	}
	return nil, fmt.Errorf("no shipped model %s", name)
}

func newSweep(t *testing.T) (*Sweep, *notes) {
	n := &notes{}
	return &Sweep{
		Folder: Folder(t.TempDir()), Compute: backend.Options{Device: "cpu", Threads: 1}, LLM: llm.Options{Attempts: 1}, FindModel: shipped,
		Note: func(note string) { *n = append(*n, note) },
	}, n
}

func resultOf(t *testing.T, s *Sweep, run Run) *Result {
	t.Helper()
	result, err := s.Folder.Result(run)
	if result == nil {
		t.Fatalf("%s has no result: %v", run.Name(), err)
	}
	return result
}

func quickRuns(t *testing.T) []Run {
	return planned(t, Budget{Translators: []string{shortest}, Worlds: []string{"ant-maze"}}, Variability).Runs()
}

func TestAnInterruptedSweepContinues(t *testing.T) {
	s, noted := newSweep(t)
	file := written(t, `{"arch": "text-only", "width": 16, "layers": 1} {"arch": "two-pass", "width": 16, "layers": 1}`)
	runs := planned(t, Budget{Worlds: []string{"abcds"}, Steps: 20, Episodes: 128, Tests: 3}, file).Runs()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	updates := 0
	s.Watch = func(train.Status) {
		if updates++; updates == 30 {
			cancel()
		}
	}
	if err := s.Do(ctx, runs); !errors.Is(err, context.Canceled) || noted.count("finished") != 1 {
		t.Fatalf("got %v after %q", err, *noted)
	}
	for range 2 {
		if err := s.Do(t.Context(), runs); err != nil {
			t.Fatal(err)
		}
	}
	if noted.count("finished") != 2 || noted.count("continuing") != 1 || updates > 40 {
		t.Errorf("%d updates, and the notes %q", updates, *noted)
	}
	r := resultOf(t, s, runs[1])
	if !slices.Equal(slices.Concat(r.Short.Lengths(), r.Long.Lengths()), []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) ||
		r.Short.Count != 15 || r.Long.Count != 15 || r.Long.State == nil || r.Training.Steps != 20 {
		t.Errorf("got %+v, %+v, %+v", r.Training, r.Short, r.Long)
	}
}

func TestAFailedRunLetsTheOthersFinish(t *testing.T) {
	s, noted := newSweep(t)
	broken := planned(t, Budget{Backbone: filepath.Join(t.TempDir(), "missing"), Episodes: 64}, "main").Runs()[0]
	err := s.Do(t.Context(), append([]Run{broken}, quickRuns(t)...))
	if !strings.Contains(fmt.Sprint(err), "1 of 5 runs failed") || !strings.Contains(err.Error(), "missing") || noted.count("finished") != 4 {
		t.Errorf("got %v after %q", err, *noted)
	}
}

func TestARunThatAnotherProcessHoldsIsNeitherLostNorDoneTwice(t *testing.T) {
	for _, otherFinishes := range []bool{false, true} {
		s, noted := newSweep(t)
		runs, other := quickRuns(t), *s
		held := s.Folder.path(runsFolder, runs[0].Name())
		lock := flock.New(filepath.Join(held, ".lock"))
		if err := errors.Join(os.MkdirAll(held, 0o777), lock.Lock()); err != nil {
			t.Fatal(err)
		}
		s.Note = func(note string) {
			if other.Note(note); !strings.HasPrefix(note, "waiting") {
				return
			}
			if err := lock.Unlock(); err != nil || noted.count("finished") != 3 {
				t.Errorf("got %v after %q", err, *noted)
			}
			if otherFinishes && other.Do(t.Context(), runs[:1]) != nil {
				t.Error("the other sweep failed")
			}
		}
		if err := s.Do(t.Context(), runs); err != nil || noted.count("waiting") != 1 || noted.count("finished") != 4 {
			t.Errorf("got %v after %q", err, *noted)
		}
	}
}

func TestADamagedResultIsNotTakenForAFinishedRun(t *testing.T) {
	s, _ := newSweep(t)
	runs := quickRuns(t)[:1]
	path := s.Folder.path(runsFolder, runs[0].Name(), resultFile)
	if err := errors.Join(s.Do(t.Context(), runs), os.Truncate(path, 100)); err != nil {
		t.Fatal(err)
	}
	if err := s.Do(t.Context(), runs); !strings.Contains(fmt.Sprint(err), path) {
		t.Errorf("got %v", err)
	}
}

func TestLLMRuns(t *testing.T) {
	var requests, failing atomic.Int32
	endpoint, err := Identify(t.Context(), llm.Options{URL: llmtest.Script(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1); failing.Load() == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
		} else {
			llmtest.Reply(w, "1 -> 2 -> 3 -> 4")
		}
	})})
	if err != nil || endpoint.Model != llmtest.Model {
		t.Fatalf("got %+v, %v", endpoint, err)
	}
	budget := Budget{LLM: endpoint, Worlds: []string{"abcds", "ant-maze"}, Tests: 1, Translators: []string{prompt}, Queries: 2}
	runs := planned(t, budget, "table4", Variability).Runs()[1:3]
	s, _ := newSweep(t)
	failing.Store(1)
	for _, first := range [][]Run{runs, runs[1:]} {
		requests.Store(0)
		err := s.Do(t.Context(), first)
		if left, _ := s.Folder.Unfinished(runs); !errors.Is(err, llm.ErrRateLimited) || len(left) != 2 || requests.Load() > llm.DefaultConcurrency {
			t.Fatalf("got %v after %d requests, with %d runs left", err, requests.Load(), len(left))
		}
	}
	failing.Store(0)
	if err := s.Do(t.Context(), runs); err != nil {
		t.Fatal(err)
	}
	if r := resultOf(t, s, runs[0]).Long; r.Count != 5 || *r.Answer != 0 {
		t.Errorf("got %+v", r)
	}
	if routes := resultOf(t, s, runs[1]).Routes; len(routes) != 11 || routes[0].Runs != 2 || routes[0].GLEU != 1 {
		t.Errorf("got %+v", routes)
	}
}

func TestAStudyRefusesAModelThatWasReplaced(t *testing.T) {
	s, _ := newSweep(t)
	runs := planned(t, Budget{Translators: []string{grounded}, Model: "abcds", FindModel: shipped}, Variability).Runs()
	s.FindModel = func(string) (fs.FS, error) { return shipped("cubes") }
	if err := s.Do(t.Context(), runs[:1]); !strings.Contains(fmt.Sprint(err), "abcds has changed") {
		t.Errorf("got %v", err)
	}
}

// make slurm-check runs the jobs on a real Slurm, which needs root.
func TestSubmitLeavesOutFinishedAndQueuedShards(t *testing.T) {
	s, _ := newSweep(t)
	plan, programs := planned(t, Budget{Translators: []string{shortest}, Worlds: []string{"ant-maze"}}, Variability), t.TempDir()
	t.Setenv("PATH", programs)
	slurm := Slurm{GPU: true, Sbatch: []string{"--comment=a b"}, Command: []string{"/my reseed", "sweep"}}
	if _, err := slurm.Submit(t.Context(), s.Folder, plan); !strings.Contains(fmt.Sprint(err), "needs Slurm") {
		t.Errorf("without Slurm: %v", err)
	}
	err := errors.Join(
		os.WriteFile(filepath.Join(programs, "squeue"), []byte("#!/bin/sh\necho 3\n"), 0o777),
		os.WriteFile(filepath.Join(programs, "sbatch"), []byte("#!/bin/sh\nprintf '<%s>' \"$@\" >\"$0.args\"\necho '17;cluster'\n"), 0o777),
		s.Do(t.Context(), plan.Runs()[:1]),
	)
	if err != nil {
		t.Fatal(err)
	}
	if done, err := slurm.Submit(t.Context(), s.Folder, plan); err != nil || done.Job != "17" || done.Submitted != 2 || done.Queued != 1 {
		t.Fatalf("got %+v, %v", done, err)
	}
	args, _ := os.ReadFile(filepath.Join(programs, "sbatch.args"))
	for _, want := range []string{"<--array=2,4>", "<--gres=gpu:1><--comment=a b>", "job.sh><4></my reseed><sweep><--plan>"} {
		if !strings.Contains(string(args), want) {
			t.Errorf("no %s in %s", want, args)
		}
	}
}
