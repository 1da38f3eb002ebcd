package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reseed/reseed/internal/atomicfile"
)

// The files that only a bundle has.
const (
	ManifestFile = "manifest.json"
	GraphFile    = "model.onnx"
	// LoopFile is the only one that a bundle may lack.
	LoopFile = "loop.onnx"
)

const (
	maxManifest = 64 << 20
	// MaxFile is protobuf's limit, and so a graph's.
	MaxFile = 1<<31 - 1
)

var (
	manifestFormat = Format{"reseed bundle", 1}
	// fileNames are the only files that are ever read, whatever a manifest says.
	fileNames = []string{GraphFile, LoopFile, TokenizerFile, LanguageFile}
)

// A Manifest describes a bundle.
type Manifest struct {
	Card
	Precision string          `json:"precision"`
	Files     map[string]File `json:"files"`
	// Probes are a few inputs with the trained model's outputs. Only parity reads them.
	Probes json.RawMessage `json:"probes"`

	// ID is the manifest's checksum, which covers the files' own.
	ID string `json:"-"`
}

// A File is the size and checksum of one of a bundle's files.
type File struct {
	Size   int64  `json:"size"`
	Digest string `json:"sha256"`
}

// A Bundle is a manifest and the contents of its files.
type Bundle struct {
	Manifest
	Contents map[string][]byte
	// Altered says which checksum differs, if any.
	Altered error
}

// ReadManifest reads and checks a bundle's manifest alone.
func ReadManifest(folder fs.FS) (*Manifest, error) {
	m := &Manifest{}
	return m, m.read(folder)
}

func (m *Manifest) read(folder fs.FS) error {
	data, err := readFile(folder, ManifestFile, maxManifest)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("not a bundle: %w", err)
	} else if err != nil {
		return err
	}
	if m.ID, err = manifestFormat.Unseal(data, m); err != nil {
		return fmt.Errorf("%s is %w", ManifestFile, err)
	}
	return nil
}

// Read reads a whole bundle. A checksum that differs is left in Altered, so that parity can say what changed.
func Read(folder fs.FS) (*Bundle, error) {
	b := &Bundle{Contents: map[string][]byte{}}
	if b.Altered = b.read(folder); b.Altered != nil && !errors.Is(b.Altered, errAltered) {
		return nil, b.Altered
	}
	for _, name := range fileNames {
		if _, listed := b.Files[name]; name == LoopFile && !listed {
			continue
		}
		data, err := readFile(folder, name, MaxFile)
		if err != nil {
			return nil, fmt.Errorf("the bundle is %w: %w", ErrDamaged, err)
		}
		b.Contents[name] = data
		if want := b.Files[name]; b.Altered == nil && int64(len(data)) < want.Size {
			b.Altered = fmt.Errorf("%s is %w: it is truncated to %d of its %d bytes", name, ErrDamaged, len(data), want.Size)
		} else if b.Altered == nil && Digest(data) != want.Digest {
			b.Altered = fmt.Errorf("%s is %w", name, errAltered)
		}
	}
	return b, nil
}

func readFile(folder fs.FS, name string, limit int64) ([]byte, error) {
	// A link may lead to a pipe or a device, where opening or reading would never end.
	info, err := fs.Stat(folder, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s is not a plain file of at most %d MB", name, limit>>20)
	}
	return fs.ReadFile(folder, name)
}

// Seal fills in the checksums, and returns every file of the bundle.
func (b *Bundle) Seal() (map[string][]byte, error) {
	files := map[string][]byte{}
	b.Files = map[string]File{}
	for _, name := range fileNames {
		if name == LoopFile && b.Contents[name] == nil {
			continue
		}
		files[name] = b.Contents[name]
		b.Files[name] = File{int64(len(files[name])), Digest(files[name])}
	}
	sealed, err := manifestFormat.Seal(&b.Manifest)
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, append(sealed, '\n'), "", " ")
	files[ManifestFile] = indented.Bytes()
	return files, err
}

// Replaceable checks that writing a bundle at path would lose nothing but an earlier bundle.
func Replaceable(path string) error {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	var head header
	if data, err := readFile(os.DirFS(path), ManifestFile, maxManifest); err != nil || json.Unmarshal(data, &head) != nil || head.Format != manifestFormat.Name {
		return fmt.Errorf("%s is not a bundle, so it will not be replaced; choose another --out", path)
	}
	for _, entry := range entries {
		if name := entry.Name(); name != ManifestFile && !slices.Contains(fileNames, name) {
			return fmt.Errorf("%s holds %s, which is no part of a bundle and would be lost; move it or choose another --out", path, name)
		}
	}
	return nil
}

// Write puts the bundle at path in one step, in place of an earlier one.
func (b *Bundle) Write(path string) error {
	files, err := b.Seal()
	if err != nil {
		return err
	}
	if err := Replaceable(path); err != nil {
		return err
	}
	return atomicfile.ReplaceDir(path, func(dir string) error { return WriteFiles(dir, files) })
}

// WriteFiles writes each file into dir atomically.
func WriteFiles(dir string, files map[string][]byte) error {
	for name, data := range files {
		err := atomicfile.Write(filepath.Join(dir, name), func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
