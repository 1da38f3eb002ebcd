package runtime_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/models/pretrained"
	"github.com/reseed/reseed/runtime"
)

func abcdsFiles() fstest.MapFS {
	folder, _ := pretrained.FS("abcds")
	files := fstest.MapFS{}
	for _, entry := range must(fs.ReadDir(folder, ".")) {
		files[entry.Name()] = &fstest.MapFile{Data: must(fs.ReadFile(folder, entry.Name()))}
	}
	return files
}

func TestABrokenBundleSaysHow(t *testing.T) {
	half := func(b []byte) []byte { return b[:len(b)/2] }
	replace := func(old, with string) func([]byte) []byte {
		return func(b []byte) []byte { return bytes.Replace(b, []byte(old), []byte(with), 1) }
	}
	for _, c := range []struct {
		file   string
		change func([]byte) []byte
		kind   error
		says   string
	}{
		{"manifest.json", half, runtime.ErrDamaged, "truncated"},
		{"manifest.json", replace(`"east"`, `"up"`), runtime.ErrDamaged, "altered"},
		{"manifest.json", replace(`"format_version": 1`, `"format_version": 2`), runtime.ErrNewer, "version 2"},
		{"model.onnx", half, runtime.ErrDamaged, "truncated"},
		{"model.onnx", func(b []byte) []byte { b[len(b)/2]++; return b }, runtime.ErrDamaged, "altered"},
		{"tokenizer.json", replace("east", "west"), runtime.ErrDamaged, "altered"},
		{"language.json", nil, runtime.ErrDamaged, "not exist"},
	} {
		files := abcdsFiles()
		if c.change == nil {
			delete(files, c.file)
		} else {
			files[c.file].Data = c.change(files[c.file].Data)
		}
		if _, err := runtime.Open(files); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.file) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s, %s: %v", c.file, c.says, err)
		}
	}
}

func TestABundleSurvivesLinksAndLineEnds(t *testing.T) {
	store, folder := t.TempDir(), t.TempDir()
	for name, file := range abcdsFiles() {
		if name == bundle.ManifestFile {
			file.Data = append([]byte("\uFEFF"), bytes.ReplaceAll(file.Data, []byte("\n"), []byte("\r\n"))...)
		}
		if err := errors.Join(os.WriteFile(filepath.Join(store, name), file.Data, 0o666), os.Symlink(filepath.Join(store, name), filepath.Join(folder, name))); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := open(t, os.DirFS(folder)).Info().ID, shipped(t, "abcds").Info().ID; got != want {
		t.Errorf("the bundle's id went from %s to %s", want, got)
	}
}

// The checksum is skipped or made right, so that the fuzzer reaches what lies behind it.
func FuzzManifest(f *testing.F) {
	files := abcdsFiles()
	var manifest map[string]json.RawMessage
	if err := json.Unmarshal(files[bundle.ManifestFile].Data, &manifest); err != nil {
		f.Fatal(err)
	}
	delete(manifest, "probes")
	f.Add(must(json.Marshal(manifest)))
	f.Fuzz(func(t *testing.T, data []byte) {
		folder := maps.Clone(files)
		folder[bundle.ManifestFile] = &fstest.MapFile{Data: data}
		model, err := runtime.Open(folder, runtime.WithoutChecksums(), runtime.WithThreads(1))
		if err != nil {
			return
		}
		defer model.Close()
		if result, err := model.Predict(t.Context(), south+"The robot turns left."); err == nil && !(result.Confidence >= 0 && result.Confidence <= 1) {
			t.Errorf("confidence %v", result.Confidence)
		}
	})
}

func FuzzRestore(f *testing.F) {
	model := shipped(f, "abcds")
	f.Add([]byte(`{"steps": 1, "state": [2], "first": [2], "field_confidence": [0.9], "confidence": 0.9}`))
	f.Add([]byte(`{"steps": -1, "state": [7], "texts": ["x"]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var saved map[string]any
		if json.Unmarshal(data, &saved) == nil && saved != nil {
			saved["bundle"] = model.Info().ID
			data = must(bundle.Format{Name: "reseed session", Version: 1}.Seal(saved))
		}
		session, err := model.Restore(t.Context(), data)
		if err != nil {
			return
		}
		if step, err := session.Observe(t.Context(), "The robot turns left."); err == nil && step.State["robot"]["facing"] == nil {
			t.Errorf("%+v", step)
		}
	})
}
