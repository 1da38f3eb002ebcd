// Package atomicfile replaces files and folders so that a failure, a kill or a power cut leaves either the old
// contents or the new. Calls may run at once, also in different processes: the last to finish wins.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Write replaces the file at path with what write produces. It writes through a link and keeps permissions.
func Write(path string, write func(io.Writer) error) error {
	target, old, err := resolve(path)
	if err != nil {
		return err
	}
	if old != nil && !old.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	temp, err := newTemp(target, old, func(name string) (*os.File, error) {
		return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	})
	if err != nil {
		return err
	}
	defer discard(temp)

	buffered := bufio.NewWriterSize(temp, 1<<16)
	if err := write(buffered); err != nil {
		return err
	}
	if err := errors.Join(buffered.Flush(), temp.Sync()); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	if err := os.Rename(temp.Name(), target); err != nil {
		return err
	}
	return syncPath(filepath.Dir(target))
}

// ReplaceDir replaces the folder at path, and all that it holds, with what fill puts in an empty one. It follows
// a link, keeps the folder's permissions and makes missing parents.
func ReplaceDir(path string, fill func(dir string) error) error {
	return replaceDir(path, fill, exchange)
}

func replaceDir(path string, fill func(dir string) error, exchange func(a, b string) error) error {
	target, old, err := resolve(path)
	if err != nil {
		return err
	}
	if old != nil && !old.IsDir() {
		return fmt.Errorf("cannot replace %s: it is not a folder", path)
	}
	parent := filepath.Dir(target)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	// Where folders cannot be exchanged, the old one waits here between two renames.
	aside := filepath.Join(parent, "."+filepath.Base(target)+".reseed-old")
	if old == nil {
		_ = os.Rename(aside, target) // a kill may have come between them
	}
	temp, err := newTemp(target, old, func(name string) (*os.File, error) {
		if err := os.Mkdir(name, 0o777); err != nil {
			return nil, err
		}
		return os.Open(name)
	})
	if err != nil {
		return err
	}
	defer discard(temp) // after an exchange, its name is the old folder's

	if err := fill(temp.Name()); err != nil {
		return err
	}
	if err := syncTree(temp.Name()); err != nil {
		return err
	}
	err = syscall.Rename(temp.Name(), target) // enough if there is no folder yet, or an empty one
	if errors.Is(err, fs.ErrExist) {
		err = exchange(temp.Name(), target)
		if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
			err = replaceInTwoSteps(temp.Name(), target, aside)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot replace %s: %w", path, err)
	}
	return syncPath(parent)
}

func replaceInTwoSteps(fresh, target, aside string) error {
	if err := os.RemoveAll(aside); err != nil {
		return err
	}
	if err := os.Rename(target, aside); err != nil {
		return err
	}
	if err := os.Rename(fresh, target); err != nil {
		return errors.Join(err, os.Rename(aside, target))
	}
	return os.RemoveAll(aside)
}

// resolve follows links, dangling ones too, to the entry that path stands for. Its info is nil if there is none yet.
func resolve(path string) (string, fs.FileInfo, error) {
	if path == "" {
		return "", nil, errors.New("the path to write is empty")
	}
	target := path
	for range 40 {
		real, err := filepath.EvalSymlinks(target)
		if err == nil {
			if real, err = absolute(real); err != nil {
				return "", nil, err
			}
			info, err := os.Stat(real)
			return real, info, err
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return "", nil, fmt.Errorf("cannot write %s: %w", path, err)
		}
		target = filepath.Clean(target)
		if parent, err := filepath.EvalSymlinks(filepath.Dir(target)); err == nil {
			target = filepath.Join(parent, filepath.Base(target))
		}
		link, err := os.Readlink(target)
		if err != nil {
			target, err = absolute(target)
			return target, nil, err
		}
		if !filepath.IsAbs(link) {
			link = filepath.Join(filepath.Dir(target), link)
		}
		target = link
	}
	return "", nil, fmt.Errorf("cannot write %s: %w", path, syscall.ELOOP)
}

// absolute differs from filepath.Abs where $PWD holds a link, across which ".." would lead somewhere else.
func absolute(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	wd, err := syscall.Getwd()
	return filepath.Join(wd, path), err
}

func syncTree(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() && !entry.Type().IsRegular() {
			return err
		}
		return syncPath(path)
	})
}

func syncPath(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); !errors.Is(err, syscall.EINVAL) { // some file systems cannot sync a folder
		return err
	}
	return nil
}
