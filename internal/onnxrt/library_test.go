package onnxrt

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/reseed/reseed/internal/native"
)

// unload returns the process to its state before the first Load.
func unload(t *testing.T) {
	if ort.IsInitialized() {
		if err := ort.DestroyEnvironment(); err != nil {
			t.Fatal(err)
		}
	}
	environment.path = ""
}

func TestLoadNamesThePathTheVersionAndTheRemedy(t *testing.T) {
	unload(t)
	t.Setenv("ORT_DISABLE_TELEMETRY", "0")
	dir := t.TempDir()
	for name, flag := range map[string]string{"old": "-DOLD", "other": "-DOrtGetApiBase=other"} {
		if output, err := exec.Command("cc", "-shared", "-fPIC", flag, "-o", filepath.Join(dir, name), "testdata/old.c").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	for name, cause := range map[string]string{"absent": "does not exist", "old": "version 1.16.3, which is too old", "other": "OrtGetApiBase"} {
		path := filepath.Join(dir, name)
		_, err := Load(path, false)
		for _, want := range []string{path, cause, "1.24 or later", "reseed setup"} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want it to hold %q", err, want)
			}
		}
	}
	if Version() != "" {
		t.Errorf("a failed Load left version %s", Version())
	}
}

func TestLoadsShareOneLibrary(t *testing.T) {
	unload(t)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if library, err := Load("", false); err != nil || library.Version != Version() || !library.AtLeast(oldestMinor) {
				t.Errorf("got %+v, %v", library, err)
			}
		})
	}
	group.Wait()
	link := filepath.Join(t.TempDir(), "link.so")
	if err := os.Symlink(environment.path, link); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(link, false); err != nil {
		t.Errorf("the same library by another name: %v", err)
	}
	if _, err := Load("testdata/old.c", false); err == nil || !strings.Contains(err.Error(), "already uses") {
		t.Errorf("a second library gave %v", err)
	}
}

func TestHostProgramMayStartTheEnvironment(t *testing.T) {
	unload(t)
	defer unload(t)
	path, err := native.ORTLibrary("", false)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("ORT_DISABLE_TELEMETRY", "1")
	ort.SetSharedLibraryPath(path)
	if err := ort.InitializeEnvironment(); err != nil {
		t.Fatal(err)
	}
	t.Setenv(native.LibraryVariable, "/absent")
	s := openLoop(t, Options{})
	defer s.Close()
	if y, err := runLoop(t.Context(), s, 1, 3); err != nil || y != 9 {
		t.Errorf("got %v, %v", y, err)
	}
}
