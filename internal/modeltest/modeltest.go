// Package modeltest trains the small real models that tests run on.
package modeltest

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/export"
	"github.com/reseed/reseed/train"
)

var (
	folder string
	mutex  sync.Mutex
	made   = map[string]bool{}
)

// Main runs a package's tests, and removes the models that they made.
func Main(m *testing.M) {
	var err error
	if folder, err = os.MkdirTemp("", "reseed-models"); err != nil {
		panic(err)
	}
	status := m.Run()
	_ = os.RemoveAll(folder)
	os.Exit(status)
}

// Settings train a small ABCDs model in about a second: enough for well-formed answers, not for right ones.
func Settings(arch string) train.Settings {
	return train.Settings{World: "abcds", Arch: arch, Episodes: 1024, Width: 32, Layers: 2, Steps: 100, Batch: 16, Rate: 6e-3, Seed: 1}
}

// Model returns a run and its bundle, made once for all of a package's tests, which must not change them.
func Model(t testing.TB, name string, options train.Options) (run, bundle string) {
	t.Helper()
	mutex.Lock()
	defer mutex.Unlock()
	run, bundle = filepath.Join(folder, name+"-run"), filepath.Join(folder, name)
	if !made[name] {
		options.Out, options.Compute.Threads = run, 1
		if _, err := train.Train(context.Background(), options); err != nil {
			t.Fatal(err)
		}
		if _, err := export.Export(context.Background(), export.Options{Run: run, Out: bundle}); err != nil {
			t.Fatal(err)
		}
		made[name] = true
	}
	return run, bundle
}

// Small is Model with Settings.
func Small(t testing.TB, arch string) (run, bundle string) {
	t.Helper()
	return Model(t, arch, train.Options{Settings: Settings(arch)})
}

// Episodes generates episodes of a built-in world.
func Episodes(t testing.TB, world string, count, fewest, most int) (episodes []envs.Episode) {
	t.Helper()
	w, err := worlds.Find(world)
	if err != nil {
		t.Fatal(err)
	}
	for episode, err := range worlds.Generate(w, count, fewest, most, 77) {
		if err != nil {
			t.Fatal(err)
		}
		episodes = append(episodes, episode)
	}
	return episodes
}

// Stream gives episodes as a reader would.
func Stream(episodes []envs.Episode) iter.Seq2[envs.Episode, error] {
	return func(yield func(envs.Episode, error) bool) {
		for _, episode := range episodes {
			if !yield(episode, nil) {
				return
			}
		}
	}
}

// File gives episodes as a file to train on.
func File(t testing.TB, episodes []envs.Episode) *train.File {
	t.Helper()
	var file bytes.Buffer
	for _, episode := range episodes {
		if err := envs.Write(&file, episode); err != nil {
			t.Fatal(err)
		}
	}
	return &train.File{Name: "log.jsonl", Reader: &file}
}

// Copy copies a folder for a test to change.
func Copy(t testing.TB, from string) string {
	t.Helper()
	to := filepath.Join(t.TempDir(), "copy")
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		t.Fatal(fmt.Errorf("copying %s: %w", from, err))
	}
	return to
}

// Edit rewrites a file.
func Edit(t testing.TB, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, change(data), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
}
