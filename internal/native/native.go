// Package native installs and finds the native libraries: ONNX Runtime, XLA's plugin and what those need for CUDA.
// Only Install uses the network.
package native

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// The variables that name a machine's own libraries.
const (
	LibraryVariable = "RESEED_ORT_LIBRARY"
	PluginVariable  = "RESEED_XLA_PLUGIN"
)

// Platform is this machine's kind, as Setup takes it.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// CacheDir is where the libraries and downloaded models are kept.
func CacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("cannot find the user's cache folder: %w", err)
	}
	return filepath.Join(dir, "reseed"), nil
}

// IsCUDA reads a device's name: "cuda", or "cpu", which may be left empty.
func IsCUDA(device string) (bool, error) {
	if device != "" && device != "cpu" && device != "cuda" {
		return false, fmt.Errorf("unknown device %q; choose cpu or cuda", device)
	}
	return device == "cuda", nil
}

// ORTLibrary returns the absolute path of ONNX Runtime: the given one, else the variable's, else an installed one.
// The CUDA edition comes first even for the CPU, because a process loads one library and may need both devices.
func ORTLibrary(given string, cuda bool) (string, error) {
	if path := cmp.Or(given, os.Getenv(LibraryVariable)); path != "" {
		return checkLibrary(path)
	}
	path, err := installedLibrary(true)
	if err != nil && !cuda {
		return installedLibrary(false)
	}
	return path, err
}

func installedLibrary(cuda bool) (string, error) {
	dir, e, err := installedEdition(cuda)
	if err != nil {
		return "", err
	}
	return checkLibrary(filepath.Join(dir, e.library))
}

// XLAPlugin returns the absolute path of XLA's PJRT plugin: the given one, else the variable's, else the
// installed one, which is for CUDA.
func XLAPlugin(given string) (string, error) {
	if path := cmp.Or(given, os.Getenv(PluginVariable)); path != "" {
		return checkLibrary(path)
	}
	dir, e, err := installedEdition(true)
	if err != nil {
		return "", err
	}
	return checkLibrary(filepath.Join(dir, e.plugin))
}

// SetupCommand is what a user runs to install an edition.
func SetupCommand(cuda bool) string {
	if cuda {
		return "reseed setup --cuda"
	}
	return "reseed setup"
}

// installedEdition says where Install puts this machine's edition by default, whether or not it has.
func installedEdition(cuda bool) (dir string, e edition, err error) {
	if e, err = editionFor(Platform, cuda); err != nil {
		return "", e, err
	}
	cache, err := CacheDir()
	return filepath.Join(cache, e.folder), e, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// checkLibrary catches what the system's loader handles badly: it crashes on a file that is cut short, and calls
// one for another processor missing.
func checkLibrary(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s does not exist", path)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a file", path)
	case runtime.GOOS != "linux":
		return path, nil
	}
	f, err := elf.Open(path)
	if err != nil {
		return "", fmt.Errorf("%s is damaged or is not a Linux library (%w)", path, err)
	}
	defer f.Close()
	machines := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}
	if want, known := machines[runtime.GOARCH]; known && f.Machine != want {
		return "", fmt.Errorf("%s is for another processor (%s) than this machine's (%s)", path, f.Machine, want)
	}
	return path, nil
}
