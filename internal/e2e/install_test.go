package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const story = "The robot is facing south. The robot turns left."

// doMainJob trains, exports, checks and runs a model, from an empty folder.
func doMainJob(t *testing.T, reseed string) {
	dir := t.TempDir()
	run(t, dir, reseed, "train", "abcds", "--episodes", "4000", "--steps", "300", "--out", "run")
	run(t, dir, reseed, "export", "run", "--out", "model")
	run(t, dir, reseed, "parity", "run", "model")
	for _, model := range []string{"model", "abcds"} {
		wantText(t, run(t, dir, reseed, "predict", model, story), "The robot is now facing east.")
	}
}

func TestGoInstall(t *testing.T) { doMainJob(t, installed()) }

func TestReleaseArchive(t *testing.T) {
	dir := t.TempDir()
	run(t, root, "make", "dist", "DIST="+dir, "VERSION=test", "DIST_FLAGS=")
	archive := must(filepath.Glob(filepath.Join(dir, "reseed-test-*.tar.gz")))[0]
	run(t, dir, "shasum", "-c", archive+".sha256")
	wantText(t, run(t, dir, "tar", "-xvzf", archive), "/docs/http.md", "/licences/github.com/gomlx/gomlx/LICENSE")
	doMainJob(t, filepath.Join(strings.TrimSuffix(archive, ".tar.gz"), "reseed"))
}

// This finds a file that the build needs and git does not have.
func TestClone(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, "git", "clone", "--quiet", "--depth", "1", "file://"+root, ".")
	run(t, dir, "make", "build")
	doMainJob(t, filepath.Join(dir, "bin/reseed"))
}

// The control loop is built as a user's own module.
func TestControlLoopInAnotherModule(t *testing.T) {
	const module = "github.com/reseed/reseed"
	watchSources()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join(root, "examples/controlloop"))))
	check(t, os.WriteFile(filepath.Join(dir, "go.sum"), must(os.ReadFile(filepath.Join(root, "go.sum"))), 0o666))
	toolchain := strings.TrimSpace(run(t, root, "go", "env", "GOVERSION"))
	inModule := func(args ...string) string {
		return run(t, dir, append([]string{"env", "GOTOOLCHAIN=" + toolchain, "GOPROXY=off", "go"}, args...)...)
	}
	inModule("mod", "init", "robot")
	inModule("mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+root)
	inModule("list", "-mod=mod", "-deps") // adds the requirements, as go get would
	inModule("build")
	wantText(t, run(t, t.TempDir(), filepath.Join(dir, "robot")),
		"plan 1 is rejected", "orange", "plan 2 is rejected: the red block would be at level 2", "plan 3 is accepted", "three blocks tall")
	linked := inModule("version", "-m", "robot")
	if wantText(t, linked, "onnxruntime_go"); strings.Contains(linked, "gomlx") || strings.Contains(linked, "prometheus") {
		t.Errorf("a program that only runs models links more than it needs:\n%s", linked)
	}
}
