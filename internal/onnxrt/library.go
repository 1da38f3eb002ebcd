// Package onnxrt is the one wrapper of onnxruntime_go.
package onnxrt

/*
// OrtApiBase, which is the same in every release.
typedef struct {
	const void *(*get_api)(unsigned);
	const char *(*get_version)(void);
} api_base;

static const char *library_version(void *get_base) { return ((const api_base *(*)(void))get_base)()->get_version(); }
*/
import "C"

import (
	"fmt"
	"os"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/reseed/reseed/internal/native"
)

// oldestMinor is the first release, 1.24, with the C API that the binding asks for.
const oldestMinor = 24

// A Library is the ONNX Runtime of this process.
type Library struct {
	Path    string // empty if the host program loaded it
	Version string
}

// AtLeast reports whether the library is release 1.minor or later.
func (l Library) AtLeast(minor int) bool {
	var haveMajor, haveMinor int
	_, err := fmt.Sscanf(l.Version, "%d.%d", &haveMajor, &haveMinor)
	return err == nil && (haveMajor > 1 || haveMajor == 1 && haveMinor >= minor)
}

// environment guards the binding's global state. It is never destroyed, since others in the process may share it.
var environment struct {
	sync.Mutex
	path string
}

// Load starts ONNX Runtime, with telemetry off, from the path or else from where native.ORTLibrary finds it.
// A process has one library: an environment that the host program has started is used as it is.
func Load(path string, cuda bool) (Library, error) {
	environment.Lock()
	defer environment.Unlock()
	if !ort.IsInitialized() {
		if err := start(path, cuda); err != nil {
			return Library{}, fmt.Errorf("cannot load ONNX Runtime: %w; run `%s` to install %s, or name a copy of 1.%d or later with --ort-library or %s",
				err, native.SetupCommand(cuda), native.ORTVersion, oldestMinor, native.LibraryVariable)
		}
	} else if path != "" && environment.path != "" && !sameFile(path, environment.path) {
		return Library{}, fmt.Errorf("cannot load ONNX Runtime from %s: this process already uses %s", path, environment.path)
	}
	return Library{environment.path, ort.GetVersion()}, nil
}

// Version is that of the loaded library, or empty before one is loaded.
func Version() string {
	environment.Lock()
	defer environment.Unlock()
	if !ort.IsInitialized() {
		return ""
	}
	return ort.GetVersion()
}

func start(given string, cuda bool) error {
	path, err := native.ORTLibrary(given, cuda)
	if err != nil {
		return err
	}
	// DisableTelemetry alone would come after the first event.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return err
	}
	version, err := libraryVersion(path)
	if err != nil {
		return err
	}
	if !(Library{Version: version}).AtLeast(oldestMinor) {
		return fmt.Errorf("%s is version %s, which is too old", path, version)
	}
	ort.SetSharedLibraryPath(path)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil { // errors are returned, not printed
		return fmt.Errorf("%s: %w", path, err)
	}
	environment.path = path
	return ort.DisableTelemetry()
}

// libraryVersion asks the library itself, because the binding reports an old one only as "error 2".
func libraryVersion(path string) (string, error) {
	getBase, err := native.Symbol(path, "OrtGetApiBase")
	if err != nil {
		return "", err
	}
	return C.GoString(C.library_version(getBase)), nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
