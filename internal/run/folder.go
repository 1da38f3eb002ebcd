// Package run reads and writes a training run's folder.
package run

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/reseed/reseed/internal/atomicfile"
	"github.com/reseed/reseed/internal/bundle"
)

// The files of a run, besides the tokenizer and the language.
const (
	SettingsFile   = "run.json"
	CheckpointFile = "checkpoint.safetensors"
	MetricsFile    = "metrics.jsonl"
	ValidationFile = "validation.jsonl"
	lockFile       = ".lock"
)

var settingsFormat = bundle.Format{Name: "reseed run", Version: 1}

// A Folder is a run that this process has locked for training.
type Folder struct {
	Path string
	lock *flock.Flock
}

// Available checks, without changing anything, that path is a run or could become one.
func Available(path string) error {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == SettingsFile }) {
		_, err := Settings(path)
		return err
	}
	for _, entry := range entries { // a call that was killed at once leaves its lock and a partial run.json
		if name := entry.Name(); name != lockFile && !strings.HasPrefix(name, atomicfile.TempPrefix) {
			return fmt.Errorf("%s holds %s and is not a run, so it will not be written to; choose another --out", path, name)
		}
	}
	return nil
}

// Settings returns the settings that a run was started with, or nil if there is no run at path.
func Settings(path string) (map[string]json.RawMessage, error) {
	file := filepath.Join(path, SettingsFile)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var stored struct {
		Settings map[string]json.RawMessage `json:"settings"`
	}
	if _, err := settingsFormat.Unseal(data, &stored); err != nil {
		return nil, fmt.Errorf("%s is %w", file, err)
	}
	return stored.Settings, nil
}

// Claim locks the run at path, starting it if there is none. An existing run must have the same settings,
// which are a JSON object.
func Claim(path string, settings any) (*Folder, error) {
	if err := Available(path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, err
	}
	f := &Folder{Path: path, lock: flock.New(filepath.Join(path, lockFile))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s is locked: another process is training it", path)
	}
	if err := f.agree(settings); err != nil {
		return nil, errors.Join(err, f.lock.Unlock())
	}
	return f, nil
}

func (f *Folder) agree(settings any) error {
	stored, err := Settings(f.Path)
	if err != nil {
		return err
	}
	if stored == nil {
		sealed, err := settingsFormat.Seal(map[string]any{"settings": settings})
		if err != nil {
			return err
		}
		return bundle.WriteFiles(f.Path, map[string][]byte{SettingsFile: append(sealed, '\n')})
	}
	data, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal(data, &given); err != nil {
		return err
	}
	names := maps.Clone(given)
	maps.Copy(names, stored)
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !bytes.Equal(stored[name], given[name]) {
			differences = append(differences, fmt.Sprintf("%s was %.20s and is now %.20s", name, shown(stored[name]), shown(given[name])))
		}
	}
	if differences != nil {
		return fmt.Errorf("%s is a run with other data or settings (%s); repeat its command to continue it, or choose another --out",
			f.Path, strings.Join(differences, "; "))
	}
	return nil
}

func shown(value json.RawMessage) string {
	if value == nil {
		return "not set"
	}
	return strings.Trim(string(value), `"`)
}

// Release unlocks the run. One that never reached a checkpoint is emptied, so that other settings can be tried.
func (f *Folder) Release() error {
	if _, err := os.Stat(filepath.Join(f.Path, CheckpointFile)); errors.Is(err, fs.ErrNotExist) {
		for _, name := range append(slices.Clone(fileNames), MetricsFile, SettingsFile) {
			_ = os.Remove(filepath.Join(f.Path, name)) // what stays is harmless
		}
	}
	return f.lock.Unlock()
}
