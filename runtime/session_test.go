package runtime_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/modeltest"
	"github.com/reseed/reseed/runtime"
)

// Whatever is done to a family of sessions, each one equals a fresh run of the steps that stand in it.
func TestSessionsEqualAFreshRun(t *testing.T) {
	for _, s := range sessionSubjects(t) {
		model, fresh, ctx := open(t, s.folder), open(t, s.folder), t.Context()
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		t.Run(s.name, rapid.MakeCheck(func(t *rapid.T) {
			type branch struct {
				*runtime.Session
				steps    []envs.Step
				undoable int
			}
			branches := []*branch{{Session: must(model.NewSession())}}
			for range 16 {
				b := rapid.SampledFrom(branches).Draw(t, "branch")
				steps := rapid.SampledFrom(s.episodes).Draw(t, "episode").Steps
				next := steps[min(len(b.steps), len(steps)-1)]
				switch rapid.IntRange(0, 7).Draw(t, "action") {
				case 0:
					branches = append(branches, &branch{b.Fork(), slices.Clone(b.steps), b.undoable})
				case 1:
					if b.Undo() != (b.undoable > 0) {
						t.Fatalf("Undo with %d steps to take back", b.undoable)
					} else if b.undoable > 0 {
						b.steps, b.undoable = b.steps[:len(b.steps)-1], b.undoable-1
					}
				case 2:
					b.Session, b.undoable = must(model.Restore(ctx, must(b.Save()))), 0
				case 3:
					_, refused := b.Observe(ctx, next.Text+strings.Repeat(" walrus", 600))
					if _, stopped := b.Observe(cancelled, next.Text); refused == nil || stopped == nil {
						t.Fatal("a bad call succeeded")
					}
				default:
					must(b.Observe(ctx, next.Text))
					b.steps, b.undoable = append(b.steps, next), b.undoable+1
				}
				if b = rapid.SampledFrom(branches).Draw(t, "checked"); len(b.steps) == 0 {
					continue
				}
				want, wantErr := fresh.Predict(ctx, prompt(b.steps))
				answer, err := b.Answer(ctx)
				if got := (runtime.Result{Answer: answer, Step: b.Current()}); (err == nil) != (wantErr == nil) || !sameResult(got, want) {
					t.Fatalf("%q: the session gives %+v (%v), a fresh run %+v (%v)", prompt(b.steps), got, err, want, wantErr)
				}
			}
		}))
	}
}

func TestATwoPassSessionPaysOnlyForTheNewSentence(t *testing.T) {
	model := open(t, small(t, "two-pass"), runtime.WithThreads(1))
	session := must(model.NewSession())
	must(session.Observe(t.Context(), south+strings.Repeat("Then the robot turns left. ", 8)))
	must(session.Observe(t.Context(), "Then the robot turns right."))
	if cached, computed := model.LastCall(); cached != 63 || computed != 7 {
		t.Errorf("the tenth sentence computed %d tokens on top of %d", computed, cached)
	}
}

func TestALinkedSessionPaysOnlyForTheNewTurnUntilItsWindowMoves(t *testing.T) {
	model := open(t, fromEpisodes(t, "linked", "open", greenhouseEpisodes(1000, 1)), runtime.WithThreads(1))
	session, turn := must(model.NewSession()), 0
	for step, want := range [][2]int{{0, 1}, {1, 1}, {2, 1}, {0, 3}, {0, 3}} {
		must(session.Observe(t.Context(), "The robot fills the can."))
		cached, computed := model.LastCall()
		if turn = cmp.Or(turn, computed); cached != want[0]*turn || computed != want[1]*turn {
			t.Errorf("step %d computed %d tokens on top of %d", step+1, computed, cached)
		}
	}
}

func TestForksRunConcurrently(t *testing.T) {
	model, ctx := open(t, small(t, "two-pass")), t.Context()
	const story = "The robot is facing south. The robot turns left."
	trunk := must(model.NewSession())
	must(trunk.Observe(ctx, story))
	must(trunk.Answer(ctx))
	var group sync.WaitGroup
	for i, plan := range []string{"Then the robot turns right.", "Then the robot does nothing.", "Then the robot turns around."} {
		fork := trunk
		if i < 2 {
			fork = trunk.Fork()
		}
		group.Go(func() {
			step := must(fork.Observe(ctx, plan))
			if want := must(model.Predict(ctx, story+" "+plan)); !sameResult(runtime.Result{Answer: must(fork.Answer(ctx)), Step: step}, want) {
				t.Errorf("%s: %+v, want %+v", plan, step, want)
			}
		})
	}
	group.Wait()
}

func TestMemoryIsFlatOverALongSession(t *testing.T) {
	session, episode := must(shipped(t, "abcds").NewSession()), modeltest.Episodes(t, "abcds", 1, 100_000, 100_000)[0]
	var heaps []uint64
	for i, step := range episode.Steps {
		if got := must(session.Observe(t.Context(), step.Text)); got.State["robot"]["facing"] != step.State["robot"]["facing"] {
			t.Fatalf("lost track at step %d", i+1)
		}
		if i == 1000 || i == 100_000 {
			var stats goruntime.MemStats
			goruntime.GC()
			goruntime.ReadMemStats(&stats)
			heaps = append(heaps, stats.HeapAlloc)
		}
	}
	if heaps[1] > heaps[0]+200<<10 || len(must(session.Save())) > 1000 {
		t.Errorf("the heap went from %d to %d bytes, and the session saves as %d", heaps[0], heaps[1], len(must(session.Save())))
	}
}

func TestPerception(t *testing.T) {
	model, ctx := shipped(t, "abcds"), t.Context()
	facing := func(direction any) envs.State { return envs.State{"robot": {"facing": direction}} }
	session := must(model.NewSession())
	if step := must(session.Perceive(facing("north"))); step.Confidence != 1 || step.FieldConfidence()["robot"]["facing"] != 1 {
		t.Errorf("a perceived state is certain: %+v", step)
	}
	if step := must(session.Observe(ctx, "The robot turns left.")); step.State["robot"]["facing"] != "west" {
		t.Errorf("got %v", step.State)
	}
	for _, bad := range []envs.State{facing("up"), facing(3), {"cat": {"facing": "west"}}, {"robot": {"mood": "calm"}}} {
		if _, err := session.Perceive(bad); !errors.Is(err, runtime.ErrBadState) || session.Current().State["robot"]["facing"] != "west" {
			t.Errorf("%v: %v, leaving %v", bad, err, session.Current().State)
		}
	}
	episode := envs.Episode{Start: facing("north"), Steps: []envs.Step{{Text: "The robot turns left.", Observed: facing("south")}}}
	if o := must(model.PredictBatch(ctx, []envs.Episode{episode}, runtime.BatchOptions{}))[0]; o.Result.State["robot"]["facing"] != "east" {
		t.Errorf("what is observed comes before the text: %+v", o)
	}
	if o := must(open(t, small(t, "two-pass")).PredictBatch(ctx, []envs.Episode{episode}, runtime.BatchOptions{}))[0]; !errors.Is(o.Err, runtime.ErrUnsupported) {
		t.Errorf("two-pass took a state: %v", o.Err)
	}
}

func TestAStartIsRequiredIfTrainingAlwaysHadOne(t *testing.T) {
	episodes := greenhouseEpisodes(400, 3)
	for i, e := range episodes {
		episodes[i] = envs.Episode{Start: e.Steps[0].State, Steps: e.Steps[1:]}
	}
	model := open(t, fromEpisodes(t, "started", "open", episodes))
	partial := envs.Episode{Start: envs.State{"can": {"full": true}}, Prompt: "The robot fills the can."}
	odd := envs.Episode{Start: episodes[0].Start, Prompt: "The robot fills the zinc can."}
	outcomes := must(model.PredictBatch(t.Context(), []envs.Episode{{Prompt: partial.Prompt}, partial, odd}, runtime.BatchOptions{}))
	if !errors.Is(outcomes[0].Err, runtime.ErrBadState) || !errors.Is(outcomes[1].Err, runtime.ErrBadState) {
		t.Errorf("without a whole start: %v; %v", outcomes[0].Err, outcomes[1].Err)
	}
	if o := outcomes[2]; o.Err != nil || !slices.Equal(o.Result.Unknown, []string{"zinc"}) {
		t.Errorf("an open language lists unknown words: %+v", o)
	}
}

func TestRestoreSaysWhatIsWrong(t *testing.T) {
	model := shipped(t, "abcds")
	session := must(model.NewSession())
	must(session.Observe(t.Context(), "The robot is facing south."))
	saved := must(session.Save())
	for want, data := range map[error][][]byte{
		runtime.ErrDamaged: {nil, saved[:len(saved)/2], bytes.Replace(saved, []byte(`"steps":1`), []byte(`"steps":2`), 1)},
		runtime.ErrNewer:   {bytes.Replace(saved, []byte(`"format_version":1`), []byte(`"format_version":2`), 1)},
	} {
		for _, data := range data {
			if _, err := model.Restore(t.Context(), data); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", data, err, want)
			}
		}
	}
	if _, err := shipped(t, "cubes").Restore(t.Context(), saved); !errors.Is(err, runtime.ErrUnsupported) {
		t.Errorf("restoring into another bundle: %v", err)
	}
}
