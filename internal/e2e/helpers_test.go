package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var (
	root    = must(filepath.Abs("../.."))
	scratch string
)

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "reseed-e2e"))
	defer os.RemoveAll(scratch)
	os.Unsetenv("RESEED_TOKEN")
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output runs a command in a folder, with the given standard input.
func output(dir, input string, command ...string) (string, error) {
	process := exec.Command(command[0], command[1:]...)
	var log bytes.Buffer
	process.Dir, process.Stdin, process.Stderr = dir, strings.NewReader(input), &log
	out, err := process.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, &log)
	}
	return string(out), err
}

func run(t testing.TB, dir string, command ...string) string {
	t.Helper()
	out, err := output(dir, "", command...)
	check(t, err)
	return out
}

func wantText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

// installed is the binary that "go install" gives.
var installed = sync.OnceValue(func() string {
	watchSources()
	must(output(root, "", "env", "GOBIN="+scratch, "go", "install", "./cmd/reseed"))
	return filepath.Join(scratch, "reseed")
})

// watchSources lets go test's cache see the files that only other processes read.
func watchSources() {
	for _, folder := range []string{"cmd", "envs", "examples", "export", "internal", "mk", "models", "runtime", "train"} {
		_ = filepath.WalkDir(filepath.Join(root, folder), func(string, fs.DirEntry, error) error { return nil })
	}
}

// python has onnxruntime and numpy.
func python() string {
	return cmp.Or(os.Getenv("RESEED_PYTHON"), filepath.Join(root, "build/venv/bin/python"))
}

func serve(t testing.TB, args ...string) *Server {
	server, err := Serve(installed(), args...)
	check(t, err)
	t.Cleanup(server.Kill)
	return server
}

func trained(name, input string, args ...string) string {
	reseed, bundle := installed(), filepath.Join(scratch, name)
	must(output(scratch, input, append([]string{reseed, "train", "--out", name + ".run", "--width", "32", "--layers", "2", "--batch", "32"}, args...)...))
	must(output(scratch, "", reseed, "export", name+".run", "--out", bundle))
	return bundle
}

// These models are trained just long enough to word their answers well.
var (
	twoPass = sync.OnceValue(func() string {
		return trained("two-pass", "", "abcds", "--arch", "two-pass", "--episodes", "2000", "--steps", "150")
	})
	textOnly = sync.OnceValue(func() string {
		return trained("text-only", "", "abcds", "--arch", "text-only", "--episodes", "2000", "--steps", "150")
	})
	ownWorld = sync.OnceValue(func() string {
		return trained("greenhouse", greenhouseLog(), "--data", "-", "--history", "2", "--steps", "150")
	})

	greenhouseLog = sync.OnceValue(func() string {
		return must(output(root, "", "go", "run", "./examples/greenhouse/log", "--count", "1000"))
	})
)
