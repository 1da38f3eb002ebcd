package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reseed/reseed/internal/atomicfile"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/tensorfile"
)

var checkpointFormat = bundle.Format{Name: "reseed checkpoint", Version: 1}

// ErrNoCheckpoint means that nothing has been trained at a path.
var ErrNoCheckpoint = errors.New("there is no checkpoint")

// A Checkpoint is a model, and what the trainer needs to go on. The model's tensors have their weights' names.
type Checkpoint struct {
	Card bundle.Card
	// Progress is the trainer's own.
	Progress json.RawMessage
	Tensors  map[string]tensorfile.Tensor
	// Files are the tokenizer, the language and the validation episodes, which never change in a run.
	Files map[string][]byte
}

// An index is the checkpoint's metadata.
type index struct {
	Card     bundle.Card       `json:"card"`
	Progress json.RawMessage   `json:"progress"`
	Tensors  map[string]entry  `json:"tensors"`
	Files    map[string]string `json:"files"`
}

type entry struct {
	Shape []int  `json:"shape"`
	CRC   uint32 `json:"crc32"`
}

const indexKey = "reseed"

var fileNames = []string{bundle.TokenizerFile, bundle.LanguageFile, ValidationFile}

// Save replaces the run's checkpoint in one step. Its Files must be in the folder already.
func (f *Folder) Save(c *Checkpoint) error {
	in := index{Card: c.Card, Progress: c.Progress, Tensors: map[string]entry{}, Files: map[string]string{}}
	for name, tensor := range c.Tensors {
		in.Tensors[name] = entry{tensor.Shape, crc32.ChecksumIEEE(tensorfile.Bytes(tensor.Values))}
	}
	for _, name := range fileNames {
		in.Files[name] = bundle.Digest(c.Files[name])
	}
	sealed, err := checkpointFormat.Seal(in)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(f.Path, CheckpointFile), func(w io.Writer) error {
		return tensorfile.Write(w, c.Tensors, map[string]string{indexKey: string(sealed)})
	})
}

// Load reads and checks a run's checkpoint. It is safe while the run trains.
func Load(path string) (*Checkpoint, error) {
	file := filepath.Join(path, CheckpointFile)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w in %s; reseed train makes one", ErrNoCheckpoint, path)
	} else if err != nil {
		return nil, err
	}
	c, digests, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s is %w", file, err)
	}
	for _, name := range fileNames {
		file := filepath.Join(path, name)
		if c.Files[name], err = os.ReadFile(file); err != nil {
			return nil, fmt.Errorf("the run is %w: %w", bundle.ErrDamaged, err)
		}
		if bundle.Digest(c.Files[name]) != digests[name] {
			return nil, fmt.Errorf("%s is %w: it was altered, and its checksum differs", file, bundle.ErrDamaged)
		}
	}
	return c, nil
}

func parse(data []byte) (c *Checkpoint, digests map[string]string, err error) {
	file, err := tensorfile.Parse(data)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: it is truncated or not a safetensors file: %v", bundle.ErrDamaged, err)
	}
	var in index
	if _, err := checkpointFormat.Unseal([]byte(file.Metadata[indexKey]), &in); err != nil {
		return nil, nil, err
	}
	c = &Checkpoint{Card: in.Card, Progress: in.Progress, Tensors: map[string]tensorfile.Tensor{}, Files: map[string][]byte{}}
	for name, entry := range in.Tensors {
		values, err := file.Values(name, entry.Shape...)
		if err == nil && crc32.ChecksumIEEE(tensorfile.Bytes(values)) != entry.CRC {
			err = fmt.Errorf("tensor %s was altered, and its checksum differs", name)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%w: %v", bundle.ErrDamaged, err)
		}
		c.Tensors[name] = tensorfile.Tensor{Shape: entry.Shape, Values: values}
	}
	return c, in.Files, nil
}
