package train_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/modeltest"
	"github.com/reseed/reseed/internal/run"
	"github.com/reseed/reseed/train"
)

func TestMain(m *testing.M) { modeltest.Main(m) }

func small(t *testing.T, arch string) train.Options {
	o := train.Options{Settings: modeltest.Settings(arch), Out: filepath.Join(t.TempDir(), "run")}
	o.Compute.Threads = 1
	return o
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}

// interrupt trains until the given step.
func interrupt(t *testing.T, o train.Options, step int, meanwhile func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o.Watch = func(s train.Status) {
		if s.Step == step {
			meanwhile()
			cancel()
		}
	}
	if _, err := train.Train(ctx, o); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
}

func TestAResumedRunEqualsAnUnbrokenOne(t *testing.T) {
	unbroken, _ := modeltest.Small(t, "two-pass")
	o := small(t, "two-pass")
	interrupt(t, o, 20, func() {})
	interrupt(t, o, 70, func() {})
	if outcome, err := train.Train(t.Context(), o); err != nil || outcome.Ended != train.OutOfSteps {
		t.Fatal(outcome.Ended, err)
	}
	want, _ := run.Load(unbroken)
	got, err := run.Load(o.Out)
	if err != nil || !reflect.DeepEqual(got.Tensors, want.Tensors) {
		t.Fatalf("the weights differ (%v)", err)
	}
	metrics, _ := os.ReadFile(filepath.Join(o.Out, run.MetricsFile))
	if !bytes.Contains(metrics, []byte(`{"step":100,`)) {
		t.Errorf("the metrics lack the last step: %s", metrics)
	}
}

func TestARunIsNeverOverwritten(t *testing.T) {
	o := small(t, "recurrent")
	interrupt(t, o, 5, func() {
		_, err := train.Train(t.Context(), o)
		wantError(t, err, "locked")
	})
	before, _ := os.ReadFile(filepath.Join(o.Out, run.CheckpointFile))
	other := o
	other.Seed = 2
	_, err := train.Train(t.Context(), other)
	wantError(t, err, "other data or settings", "seed was 1 and is now 2")
	if after, _ := os.ReadFile(filepath.Join(o.Out, run.CheckpointFile)); !bytes.Equal(before, after) {
		t.Error("the checkpoint changed")
	}

	other.Out = t.TempDir()
	if err := os.WriteFile(filepath.Join(other.Out, "notes.txt"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	_, err = train.Train(t.Context(), other)
	wantError(t, err, "notes.txt", "not a run")
}

func TestMoreMinutesTrainOn(t *testing.T) {
	o := small(t, "text-only")
	o.Steps, o.Minutes = 0, 1e-6
	first, err := train.Train(t.Context(), o)
	if err != nil || first.Ended != train.OutOfTime || first.Card.Training.Steps == 0 || first.Report == nil {
		t.Fatalf("even the shortest run must train and validate: %+v, %v", first, err)
	}
	if again, err := train.Train(t.Context(), o); err != nil || again.Card.Training.Steps != first.Card.Training.Steps {
		t.Fatalf("the same command trained on: %v", err)
	}
	o.Minutes = 60
	interrupt(t, o, first.Card.Training.Steps+5, func() {})
}

func TestDamagedCheckpoints(t *testing.T) {
	whole, _ := modeltest.Small(t, "text-only")
	for name, c := range map[string]struct {
		file   string
		change func([]byte) []byte
		kind   error
		says   string
	}{
		"empty":     {run.CheckpointFile, func([]byte) []byte { return nil }, bundle.ErrDamaged, "truncated"},
		"truncated": {run.CheckpointFile, func(b []byte) []byte { return b[:len(b)-100] }, bundle.ErrDamaged, "truncated"},
		"altered":   {run.CheckpointFile, func(b []byte) []byte { b[len(b)-9]++; return b }, bundle.ErrDamaged, "altered"},
		"newer": {run.CheckpointFile, func(b []byte) []byte {
			return bytes.Replace(b, []byte(`format_version\":1`), []byte(`format_version\":9`), 1)
		}, bundle.ErrNewer, "version 9"},
		"tokenizer": {bundle.TokenizerFile, func(b []byte) []byte { return append(b, ' ') }, bundle.ErrDamaged, "altered"},
	} {
		t.Run(name, func(t *testing.T) {
			o := small(t, "text-only")
			o.Out = modeltest.Copy(t, whole)
			modeltest.Edit(t, filepath.Join(o.Out, c.file), c.change)
			_, err := train.Train(t.Context(), o)
			if wantError(t, err, c.file, c.says); !errors.Is(err, c.kind) {
				t.Errorf("%v is not %v", err, c.kind)
			}
		})
	}
}

func lampLines(count int) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf(`{"steps": [{"text": "The lamp is off.", "state": {"lamp": {"on": false}}}, `+
			`{"text": "It is switched %s.", "state": {"lamp": {"on": %v}}}]}`, []string{"on", "off"}[i%2], i%2 == 0))
	}
	return lines
}

func fromLines(t *testing.T, lines []string) train.Options {
	o := small(t, "recurrent")
	o.World, o.Episodes, o.Steps = "", 0, 2
	o.Data = &train.File{Name: "log.jsonl", Reader: strings.NewReader(strings.Join(lines, "\n"))}
	return o
}

func TestBadDataIsNamedBeforeTraining(t *testing.T) {
	for says, line := range map[string]string{
		"JSON":      `{"steps": [`,
		"state":     `{"steps": [{"text": "The lamp is off."}]}`,
		"string":    `{"steps": [{"text": "The lamp is off.", "state": {"lamp": {"on": "no"}}}]}`,
		"bin":       `{"steps": [{"text": "The lamp is off.", "state": {"lamp": {"on": 0.5}}}]}`,
		"the limit": `{"steps": [{"text": "` + strings.Repeat("very ", 600) + `", "state": {"lamp": {"on": true}}}]}`,
	} {
		lines := lampLines(40)
		lines[6] = line
		o := fromLines(t, lines)
		_, err := train.Train(t.Context(), o)
		wantError(t, err, "log.jsonl:7", says)
		if stored, _ := run.Settings(o.Out); stored != nil {
			t.Errorf("%s: a run was left behind", says)
		}
	}
	_, err := train.Train(t.Context(), fromLines(t, lampLines(5)))
	wantError(t, err, "log.jsonl", "too few to validate on")
}

func TestContradictionsAreReported(t *testing.T) {
	for seed := range uint64(12) { // wherever the split puts the line
		lines := lampLines(20)
		lines[8] = strings.Replace(lines[8], "true", "false", 1)
		o, notes := fromLines(t, lines), ""
		ctx, cancel := context.WithCancel(t.Context())
		o.Seed, o.Arch = seed, []string{"recurrent", "two-pass"}[seed%2]
		o.Note = func(note string) { notes += note; cancel() }
		if _, err := train.Train(ctx, o); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		if !strings.Contains(notes, "contradict") || !strings.Contains(notes, "log.jsonl:9 step 2") {
			t.Fatalf("seed %d: the notes were: %s", seed, notes)
		}
	}
}

func TestEveryAblationTrainsAndPassesParity(t *testing.T) {
	for name, change := range map[string]func(*train.Settings){
		"none-ends":      func(s *train.Settings) { s.Losses, s.Marks = []string{"none"}, "ends" },
		"implicit-final": func(s *train.Settings) { s.Implicit, s.Marks = true, "final" },
		"separate-open":  func(s *train.Settings) { s.SeparatePasses, s.Latent, s.Language = true, 8, "open" },
		"paper":          func(s *train.Settings) { s.Preset, s.Backbone, s.Arch = "paper", "tiny", "text-only" },
	} {
		settings := modeltest.Settings("two-pass")
		settings.Steps = 3
		change(&settings)
		modeltest.Model(t, name, train.Options{Settings: settings})
	}
}
