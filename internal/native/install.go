package native

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reseed/reseed/internal/atomicfile"
)

// Setup says what Install fetches. The zero value is this machine's CPU edition, in CacheDir.
type Setup struct {
	CUDA     bool
	Platform string    // GOOS/GOARCH of the machine that will run the libraries
	Dir      string    // gets a folder for each edition; nothing else in it is touched
	Progress io.Writer // nil for silence
}

// Installed says where Install left the libraries.
type Installed struct {
	Library, XLAPlugin string
	Fetched            bool // false if they were there already, and whole
}

// Check reports whether the libraries exist for the platform.
func (s Setup) Check() error {
	_, err := editionFor(cmp.Or(s.Platform, Platform), s.CUDA)
	return err
}

func editionFor(platform string, cuda bool) (edition, error) {
	editions, kind := cpuEditions, "libraries"
	if cuda {
		editions, kind = cudaEditions, "CUDA libraries"
	}
	e, known := editions[platform]
	if !known {
		return e, fmt.Errorf("setup has no %s for %q, only for %s", kind, platform, strings.Join(slices.Sorted(maps.Keys(editions)), ", "))
	}
	return e, nil
}

// Install fetches the libraries with pip unless they are there and whole. Several may run at once.
func Install(ctx context.Context, s Setup) (Installed, error) {
	e, err := editionFor(cmp.Or(s.Platform, Platform), s.CUDA)
	if err != nil {
		return Installed{}, err
	}
	if s.Dir == "" {
		if s.Dir, err = CacheDir(); err != nil {
			return Installed{}, err
		}
	}
	dir := filepath.Join(s.Dir, e.folder)
	result := Installed{Library: filepath.Join(dir, e.library)}
	if e.plugin != "" {
		result.XLAPlugin = filepath.Join(dir, e.plugin)
	}
	result.Fetched, err = e.install(ctx, dir, cmp.Or(s.Progress, io.Discard))
	return result, err
}

// Verify checks every installed file of this machine's edition against its hash, and returns the edition's folder.
// The error is fs.ErrNotExist if the edition was never installed.
func Verify(cuda bool) (string, error) {
	dir, e, err := installedEdition(cuda)
	if err != nil || !exists(dir) {
		return dir, fs.ErrNotExist
	}
	return dir, e.verify(dir)
}

func (e edition) install(ctx context.Context, dir string, progress io.Writer) (fetched bool, err error) {
	if e.verify(dir) == nil { // before the lock, so that a read-only cache will do
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return false, err
	}
	lock := flock.New(filepath.Join(filepath.Dir(dir), "."+e.folder+".lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return false, err
	}
	defer lock.Unlock()
	fault := e.verify(dir)
	if fault == nil {
		return false, nil
	}
	if exists(dir) {
		fmt.Fprintf(progress, "Repairing %s: %v\n", dir, fault)
	}
	return true, atomicfile.ReplaceDir(dir, func(dir string) error { return e.fill(ctx, dir, progress) })
}

// A receipt records the SHA-256 of the wheels that a folder came from and of each file in it.
type receipt struct {
	Wheels []string          `json:"wheels"`
	Files  map[string]string `json:"files"`
}

const receiptName = "receipt.json"

func (e edition) fill(ctx context.Context, dir string, progress io.Writer) error {
	pip, err := findPip(ctx)
	if err != nil {
		return err
	}
	r := receipt{Files: map[string]string{}}
	scratch := filepath.Join(dir, "download") // in dir, so that it is cleared away after a kill too
	for _, w := range e.wheels {
		fmt.Fprintf(progress, "Fetching %s %s for %s with pip\n", w.name, w.version, w.tag)
		file, err := pip.download(ctx, w, scratch)
		if err != nil {
			return err
		}
		if err := unpack(ctx, file, dir, r.Files); err != nil {
			return fmt.Errorf("cannot unpack %s: %w", filepath.Base(file), err)
		}
		if err := os.RemoveAll(scratch); err != nil {
			return err
		}
		r.Wheels = append(r.Wheels, w.sha256)
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, receiptName), data, 0o666)
}

// kept matches the files that are used: shared libraries, XLA's plugin and the tools that it compiles with, and licences.
var kept = regexp.MustCompile(`(^|/)(lib[^/]*\.(so[.0-9]*|dylib)|xla_[a-z]+_plugin\.so|ptxas|nvlink|libdevice[^/]*\.bc|(?i:licen[sc]e|ThirdPartyNotices)[^/]*)$`)

// unpack extracts the kept files of a wheel into dir and notes their hashes in sums.
func unpack(ctx context.Context, wheelFile, dir string, sums map[string]string) error {
	archive, err := zip.OpenReader(wheelFile)
	if err != nil {
		return err
	}
	defer archive.Close()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, member := range archive.File {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !kept.MatchString(member.Name) {
			continue
		}
		if sums[member.Name], err = extract(member, root); err != nil {
			return err
		}
	}
	return nil
}

func extract(member *zip.File, root *os.Root) (sum string, err error) {
	in, err := member.Open()
	if err != nil {
		return "", err
	}
	defer in.Close()
	if err := root.MkdirAll(filepath.Dir(member.Name), 0o777); err != nil {
		return "", err
	}
	out, err := root.OpenFile(member.Name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|member.Mode()&0o111)
	if err != nil {
		return "", err
	}
	sum, err = digest(io.TeeReader(in, out))
	return sum, cmp.Or(err, out.Close())
}

func (e edition) verify(dir string) error {
	var r receipt
	data, err := os.ReadFile(filepath.Join(dir, receiptName))
	if err != nil || json.Unmarshal(data, &r) != nil || r.Files[e.library] == "" {
		return fmt.Errorf("%s is missing or damaged", receiptName)
	}
	if !slices.EqualFunc(e.wheels, r.Wheels, func(w wheel, sum string) bool { return w.sha256 == sum }) {
		return fmt.Errorf("%s lists other wheels than this version of reseed uses", receiptName)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		if sum, err := digestFile(filepath.Join(dir, name)); err != nil || sum != r.Files[name] {
			return fmt.Errorf("%s is missing or damaged", name)
		}
	}
	return nil
}

func digestFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return digest(f)
}

func digest(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil)), err
}
