package experiment

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/reseed/reseed/internal/suggest"
	"github.com/reseed/reseed/train"
)

// The limits of a file of runs.
const (
	maxFileBytes = 4 << 20
	maxFileRuns  = 100_000
)

// A FileError is a fault in a file that a plan reads, not in the call.
type FileError struct{ error }

// A listed row has the settings of train, under the names of its flags.
type listed struct {
	train.Settings
	Name  string   `json:"name"`
	Seeds []uint64 `json:"seeds"`
}

func (b Budget) readFile(path string) ([]Entry, error) {
	data, err := readText(path, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return b.parse(data, path)
}

// parse takes JSON objects one after another, or one array of them.
func (b Budget) parse(data []byte, path string) (entries []Entry, err error) {
	fail := func(offset int64, err error) error {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			offset, err = syntax.ByteOffset, fmt.Errorf("not valid JSON: %w", syntax.Err)
		}
		return fmt.Errorf("%s:%d: %w", path, 1+bytes.Count(data[:min(offset, int64(len(data)))], []byte{'\n'}), err)
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(data))
	for {
		if kind := decoder.PeekKind(); kind == ']' || kind == '[' && decoder.StackDepth() == 0 {
			if _, err := decoder.ReadToken(); err != nil {
				return nil, fail(decoder.InputOffset(), err)
			}
			continue
		}
		value, err := decoder.ReadValue()
		if err == io.EOF {
			break
		}
		if err == nil {
			entries, err = b.appendRow(entries, value, filepath.Base(path))
		}
		if err != nil {
			return nil, fail(decoder.InputOffset()-int64(len(value)), err)
		}
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s lists no runs", path)
	}
	return entries, nil
}

func (b Budget) appendRow(entries []Entry, value jsontext.Value, file string) ([]Entry, error) {
	var given map[string]json.RawMessage
	if value.Kind() != '{' || json.Unmarshal(value, &given) != nil {
		return nil, errors.New(`a run is an object, such as {"world": "abcds", "arch": "two-pass", "steps": 300}`)
	}
	var words []string
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if known := listedKeys(); !slices.Contains(known, key) {
			return nil, suggest.Unknown("setting", key, known)
		}
		if text := jsontext.Value(given[key]); !slices.Contains([]string{"world", "arch", "seed", "seeds", "name"}, key) && text.Compact() == nil {
			words = append(words, key+" "+strings.NewReplacer(`"`, "", "[", "", "]", "").Replace(string(text)))
		}
	}
	var row listed
	if err := json.Unmarshal(value, &row); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%q takes a value of type %s, not this %s", strings.TrimPrefix(wrong.Field, "Settings."), wrong.Type, wrong.Value)
		}
		return nil, err
	}
	if given["seed"] != nil {
		row.Seeds = append(row.Seeds, row.Seed)
	} else if len(row.Seeds) == 0 {
		row.Seeds = b.seeds()
	}
	names := []string{row.World}
	if row.World == "" {
		names = b.among(PaperWorlds)
	}
	for _, seed := range row.Seeds {
		for _, world := range names {
			run, err := b.trainingRun(world, seed, row.Settings)
			if err != nil {
				return nil, err
			} else if len(entries) == maxFileRuns {
				return nil, fmt.Errorf("the file lists more than %d runs", maxFileRuns)
			}
			name := strings.Join(slices.Concat([]string{run.Train.Arch}, words), ", ")
			entries = append(entries, Entry{"./" + file, cmp.Or(row.Name, name), run})
		}
	}
	return entries, nil
}

func listedKeys() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[listed]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}
