package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// TempPrefix begins the name of a file or folder that is being written, or that a killed process left behind.
const TempPrefix = ".reseed-tmp-"

// newTemp creates a temporary file or folder beside target, with the permissions of old if there is one. Its
// owner holds a lock on it, which the system drops when the process dies: that is how sweep knows a stale one.
func newTemp(target string, old fs.FileInfo, create func(name string) (*os.File, error)) (*os.File, error) {
	parent := filepath.Dir(target)
	sweep(parent)
	for {
		temp, err := create(filepath.Join(parent, TempPrefix+rand.Text()))
		if err != nil {
			if _, statErr := os.Stat(parent); statErr == nil && errors.Is(err, fs.ErrNotExist) {
				continue // swept before it could be opened
			}
			return nil, fmt.Errorf("cannot write %s: %w", target, errors.Unwrap(err))
		}
		_ = syscall.Flock(int(temp.Fd()), syscall.LOCK_EX) // on a file system without locks, nothing is swept
		if _, err := os.Lstat(temp.Name()); errors.Is(err, fs.ErrNotExist) {
			temp.Close()
			continue // swept before it could be locked
		}
		if old != nil {
			_ = temp.Chmod(old.Mode()) // FAT and some network file systems have no permissions
		}
		return temp, nil
	}
}

// sweep removes the temporary files and folders in dir whose owners have died.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), TempPrefix) {
			continue
		}
		temp, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			continue
		}
		if syscall.Flock(int(temp.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			discard(temp)
		} else {
			temp.Close()
		}
	}
}

// discard removes whatever has temp's name. What it cannot remove is left to the next sweep.
func discard(temp *os.File) {
	_ = os.RemoveAll(temp.Name())
	temp.Close()
}
