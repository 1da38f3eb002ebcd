package export_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"

	"github.com/reseed/reseed/export"
	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/modeltest"
	"github.com/reseed/reseed/internal/modeltest/marina"
	runfolder "github.com/reseed/reseed/internal/run"
	"github.com/reseed/reseed/internal/tensorfile"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/train"
)

func TestMain(m *testing.M) { modeltest.Main(m) }

func parity(t *testing.T, run, model string, episodes export.Episodes) *export.Report {
	t.Helper()
	report, err := export.Parity(t.Context(), run, os.DirFS(model), episodes, backend.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestParityHolds(t *testing.T) {
	for _, arch := range layout.Archs {
		run, model := modeltest.Small(t, arch)
		report := parity(t, run, model, modeltest.Stream(modeltest.Episodes(t, "abcds", 17, 1, 10)))
		if !report.Passed || report.Tolerance != 1e-4 || report.Episodes != 17 || len(report.Batches) < 3 {
			t.Errorf("%s: %+v", arch, report)
		}
		if report := parity(t, "", model, nil); !report.Passed || report.Episodes == 0 {
			t.Errorf("%s without its run: %+v", arch, report)
		}
	}
}

func editGraph(t *testing.T, model string, change func(*protos.GraphProto)) {
	modeltest.Edit(t, filepath.Join(model, bundle.GraphFile), func(data []byte) []byte {
		var m protos.ModelProto
		if err := proto.Unmarshal(data, &m); err != nil {
			t.Fatal(err)
		}
		change(m.Graph)
		data, _ = proto.Marshal(&m)
		return data
	})
}

// reseal makes a changed bundle's checksums right again, so that only its outputs can give it away.
func reseal(t *testing.T, model string) {
	b, err := bundle.Read(os.DirFS(model))
	if err == nil {
		err = b.Write(model)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestParityNamesTheStageOfOneChangedWeight(t *testing.T) {
	run, original := modeltest.Small(t, "two-pass")
	for _, c := range []struct {
		weight, stage string
		by            float32
	}{
		{"h.0.mlp.c_fc.weight", "encoder", 0.2}, {"state_head.weight", "latents", 0.05}, {"decoder.2.bias", "fields", 0.05},
		{"projection.weight", "projection", 0.05}, {"h.1.attn.q.bias", "encoder", float32(math.NaN())},
	} {
		model := modeltest.Copy(t, original)
		editGraph(t, model, func(graph *protos.GraphProto) {
			tensor := graph.Initializer[slices.IndexFunc(graph.Initializer, func(t *protos.TensorProto) bool { return t.Name == c.weight })]
			values := tensorfile.Floats(tensor.RawData)
			values[3] += c.by
			tensor.RawData = tensorfile.Bytes(values)
		})
		if report := parity(t, run, model, nil); report.FirstDifference != c.stage {
			t.Errorf("%s: got %v, want stage %s", c.weight, report.Err(), c.stage)
		}
		reseal(t, model)
		if report := parity(t, "", model, nil); report.FirstDifference != c.stage {
			t.Errorf("%s, without the run: got %v, want stage %s", c.weight, report.Err(), c.stage)
		}
	}
}

func TestParityFailsForAnotherRun(t *testing.T) {
	run, _ := modeltest.Small(t, "text-only")
	settings := modeltest.Settings("text-only")
	settings.Seed, settings.Steps = 2, 5
	_, sameShape := modeltest.Model(t, "seed-2", train.Options{Settings: settings})
	_, otherShape := modeltest.Small(t, "recurrent")
	for _, model := range []string{sameShape, otherShape} {
		if report := parity(t, run, model, nil); report.Passed || report.FirstDifference != "encoder" {
			t.Errorf("%s: %+v", model, report)
		}
	}
}

func TestAGraphCannotReadAnotherFile(t *testing.T) {
	_, original := modeltest.Small(t, "recurrent")
	dir := t.TempDir()
	t.Chdir(dir)
	for _, location := range []string{"secret", filepath.Join(dir, "secret"), "../../" + dir + "/secret"} {
		model := modeltest.Copy(t, original)
		editGraph(t, model, func(graph *protos.GraphProto) {
			tensor := graph.Initializer[0]
			if err := os.WriteFile("secret", tensor.RawData, 0o666); err != nil {
				t.Fatal(err)
			}
			tensor.RawData, tensor.DataLocation = nil, protos.TensorProto_EXTERNAL
			tensor.ExternalData = []*protos.StringStringEntryProto{{Key: "location", Value: location}}
		})
		reseal(t, model)
		if opened, err := runtime.Open(os.DirFS(model)); err == nil {
			t.Errorf("a graph read %s (%v)", location, opened.Close())
		}
	}
}

func TestNotANumberIsAnErrorAndNeverAnAnswer(t *testing.T) {
	for _, arch := range layout.Archs {
		_, original := modeltest.Small(t, arch)
		folder := modeltest.Copy(t, original)
		editGraph(t, folder, func(graph *protos.GraphProto) {
			tensor := graph.Initializer[slices.IndexFunc(graph.Initializer, func(t *protos.TensorProto) bool { return t.Name == "ln_f.bias" })]
			copy(tensor.RawData, tensorfile.Bytes([]float32{float32(math.NaN())}))
		})
		for _, loop := range []bool{false, true} {
			model, err := runtime.Open(os.DirFS(folder), runtime.WithoutChecksums(), runtime.WithLoop(loop))
			if err != nil {
				t.Fatal(err)
			}
			if result, err := model.Predict(t.Context(), "The robot is facing west."); !errors.Is(err, runtime.ErrNotANumber) {
				t.Errorf("%s, loop %v: %+v, %v", arch, loop, result, err)
			}
			_ = model.Close()
		}
	}
}

func TestExportRefusesUntrainedAndOversizedModels(t *testing.T) {
	original, _ := modeltest.Small(t, "text-only")
	for says, change := range map[string]func(*bundle.Provenance){
		"never trained": func(p *bundle.Provenance) { p.Steps = 0 },
		"2 GB":          func(p *bundle.Provenance) { p.Parameters = 800e6 },
	} {
		folder := &runfolder.Folder{Path: modeltest.Copy(t, original)}
		checkpoint, err := runfolder.Load(folder.Path)
		if err != nil {
			t.Fatal(err)
		}
		change(&checkpoint.Card.Training)
		if err := folder.Save(checkpoint); err != nil {
			t.Fatal(err)
		}
		if _, err := export.Export(t.Context(), export.Options{Run: folder.Path, Out: t.TempDir()}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

// These were stored by the first release of each format, and must open in every later one.
func TestStoredFormatsStillOpen(t *testing.T) {
	const fixtures = "../testdata/formats/v1/"
	for bundle, run := range map[string]string{"bundle": "run", "looped-bundle": "run", "linked-bundle": "linked-run"} {
		for _, run := range []string{fixtures + run, ""} {
			if report := parity(t, run, fixtures+bundle, nil); !report.Passed {
				t.Errorf("%s: %v", bundle, report.Err())
			}
		}
	}
	if _, err := export.Export(t.Context(), export.Options{Run: fixtures + "run", Out: t.TempDir()}); err != nil {
		t.Error(err)
	}
	model, err := runtime.Open(os.DirFS(fixtures + "bundle"))
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	saved, err := os.ReadFile(fixtures + "session.json")
	if err != nil {
		t.Fatal(err)
	}
	session, err := model.Restore(t.Context(), saved)
	if err != nil {
		t.Fatal(err)
	}
	if step, err := session.Observe(t.Context(), "Then the robot turns left."); err != nil || session.Steps() != 3 || step.State["robot"]["facing"] != "north" {
		t.Errorf("%+v, %v", step, err)
	}
}

func TestExportLosesNothing(t *testing.T) {
	run, model := modeltest.Small(t, "recurrent")
	notes, withNotes := t.TempDir(), modeltest.Copy(t, model)
	for _, folder := range []string{notes, withNotes} {
		if err := os.WriteFile(filepath.Join(folder, "notes.txt"), []byte("mine"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	missing := filepath.Join(t.TempDir(), "missing")
	for _, c := range []struct{ run, out, says string }{
		{run, notes, "not a bundle"}, {run, withNotes, "notes.txt"}, {run, run, "not a bundle"},
		{missing, missing, "no checkpoint"}, {t.TempDir(), missing, "no checkpoint"},
	} {
		if _, err := export.Export(t.Context(), export.Options{Run: c.run, Out: c.out}); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %q", err, c.says)
		}
	}
	if _, err := os.Stat(missing); err == nil {
		t.Error("a bundle was written from nothing")
	}
	if _, err := export.Export(t.Context(), export.Options{Run: run, Out: modeltest.Copy(t, model)}); err != nil {
		t.Errorf("a bundle must be replaceable: %v", err)
	}
}

func TestPlainHasOnlyStandardOperators(t *testing.T) {
	run, _ := modeltest.Small(t, "two-pass")
	model := filepath.Join(t.TempDir(), "deep", "plain")
	if _, err := export.Export(t.Context(), export.Options{Run: run, Out: model, Plain: true}); err != nil {
		t.Fatal(err)
	}
	editGraph(t, model, func(graph *protos.GraphProto) {
		for _, n := range graph.Node {
			if n.Domain != "" {
				t.Errorf("%s is from %s", n.OpType, n.Domain)
			}
		}
	})
}

func TestInt8KeepsAccuracyAndIgnoresBatchMates(t *testing.T) {
	run, _ := modeltest.Model(t, "converged", train.Options{Settings: train.Settings{World: "abcds", Episodes: 2048}})
	folder := filepath.Join(t.TempDir(), "int8")
	outcome, err := export.Export(t.Context(), export.Options{Run: run, Out: folder, Precision: export.Int8})
	if err != nil || outcome.Loss.Episodes == 0 || outcome.Loss.Points != 0 {
		t.Fatalf("%+v, %v", outcome.Loss, err)
	}
	if report := parity(t, "", folder, nil); !report.Passed || report.Precision != "int8" {
		t.Fatalf("%+v", report)
	}
	model, err := runtime.Open(os.DirFS(folder))
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	episodes := modeltest.Episodes(t, "abcds", 20, 1, 8)
	together, err := model.PredictBatch(t.Context(), episodes, runtime.BatchOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for i := range episodes {
		alone, err := model.PredictBatch(t.Context(), episodes[i:i+1], runtime.BatchOptions{})
		if a, b := alone[0].Result, together[i].Result; err != nil || a.Answer != b.Answer || math.Abs(a.Confidence-b.Confidence) > 1e-4 {
			t.Errorf("alone %+v, in a batch %+v (%v)", a, b, err)
		}
	}
}

func TestFP16PassesParity(t *testing.T) {
	linked := train.Options{Settings: train.Settings{Language: "open", Steps: 30, Members: 2, Width: 32, Layers: 2}}
	linked.Data = modeltest.File(t, marina.Episodes(60, 4, 1))
	runs := map[string]string{}
	runs["linked"], _ = modeltest.Model(t, "linked", linked)
	for _, arch := range layout.Archs {
		runs[arch], _ = modeltest.Small(t, arch)
	}
	for name, run := range runs {
		folder := filepath.Join(t.TempDir(), "fp16")
		// Parity's batches have padding, whose outputs it compares too.
		outcome, err := export.Export(t.Context(), export.Options{Run: run, Out: folder, Precision: export.FP16})
		if err != nil || outcome.Parity.Precision != "fp16" || outcome.Loss.Episodes == 0 {
			t.Fatalf("%s: %+v, %v", name, outcome, err)
		}
		editGraph(t, folder, func(graph *protos.GraphProto) {
			for _, tensor := range graph.Initializer {
				if strings.Contains(tensor.Name, "mlp.c_fc") && tensor.DataType != int32(protos.TensorProto_FLOAT16) {
					t.Errorf("%s: %s is not in float16", name, tensor.Name)
				}
			}
		})
	}
}

func TestParityChecksTheLoopGraph(t *testing.T) {
	run, original := modeltest.Small(t, "recurrent")
	model := modeltest.Copy(t, original)
	modeltest.Edit(t, filepath.Join(model, bundle.LoopFile), func(data []byte) []byte {
		return bytes.ReplaceAll(data, []byte("\x06ArgMax"), []byte("\x06ArgMin")) // the operator, after its length
	})
	reseal(t, model)
	if report := parity(t, run, model, nil); report.FirstDifference != "loop" {
		t.Errorf("got %v", report.Err())
	}
}
