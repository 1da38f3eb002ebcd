package native

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

// publish makes a wheel for another Python and processor, and the folder that holds it pip's only index.
func publish(t *testing.T) edition {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	must(t, archive.AddFS(fstest.MapFS{
		"demo/capi/libdemo.so.1":      {Data: []byte("machine code")},
		"demo/bin/ptxas":              {Mode: 0o755},
		"demo/LICENSE":                {},
		"demo/__init__.py":            {},
		"demo-1.0.dist-info/METADATA": {Data: []byte("Metadata-Version: 2.1\nName: demo\nVersion: 1.0\nRequires-Python: ==3.12.*\nRequires-Dist: absent\n")},
		"demo-1.0.dist-info/WHEEL":    {Data: []byte("Wheel-Version: 1.0\n")},
	}), archive.Close())
	index := t.TempDir()
	must(t, os.WriteFile(filepath.Join(index, "demo-1.0-cp312-cp312-manylinux_2_28_s390x.whl"), data.Bytes(), 0o666))
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", index)
	t.Setenv("PIP_REQUIRE_VIRTUALENV", "1")
	sum, err := digest(&data)
	must(t, err)
	return edition{folder: "demo", library: "demo/capi/libdemo.so.1", wheels: []wheel{{"demo", "1.0", "manylinux_2_28_s390x", sum}}}
}

func TestInstallFetchesOnceAndRepairs(t *testing.T) {
	e, dir := publish(t), filepath.Join(t.TempDir(), "new cache", "demo")
	var fetches atomic.Int32
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			if fetched, err := e.install(t.Context(), dir, io.Discard); err != nil {
				t.Error(err)
			} else if fetched {
				fetches.Add(1)
			}
		})
	}
	group.Wait()
	if fetches.Load() != 1 {
		t.Fatalf("three installs at once fetched %d times", fetches.Load())
	}
	if tool, err := os.Stat(dir + "/demo/bin/ptxas"); err != nil || tool.Mode()&0o100 == 0 {
		t.Errorf("the tool is not executable: %v, %v", tool, err)
	}
	if !exists(dir+"/demo/LICENSE") || exists(dir+"/demo/__init__.py") || exists(dir+"/download") {
		t.Error("want the licence, and neither Python code nor the wheel")
	}

	library := filepath.Join(dir, e.library)
	must(t, os.WriteFile(library, []byte("machine coda"), 0o666))
	var progress strings.Builder
	_, err := e.install(t.Context(), dir, &progress)
	if data, _ := os.ReadFile(library); err != nil || string(data) != "machine code" || !strings.Contains(progress.String(), "libdemo.so.1 is missing or damaged") {
		t.Errorf("the repair gave %q and %v, and said %q", data, err, &progress)
	}

	other := e
	other.wheels = []wheel{{"demo", "1.0", e.wheels[0].tag, strings.Repeat("0", 64)}}
	_, err = other.install(t.Context(), dir, io.Discard)
	wantError(t, err, other.wheels[0].sha256, e.wheels[0].sha256)

	t.Setenv("PATH", "")
	if fetched, err := e.install(t.Context(), dir, io.Discard); fetched || err != nil {
		t.Errorf("a whole install, after a refused one and with no pip, gave %v, %v", fetched, err)
	}
	must(t, os.Remove(filepath.Join(dir, receiptName)))
	_, err = e.install(t.Context(), dir, io.Discard)
	wantError(t, err, "no working pip")
}

func TestUnknownPlatformsAreRefused(t *testing.T) {
	_, err := Install(t.Context(), Setup{Platform: "plan9/386", Dir: t.TempDir()})
	wantError(t, err, "plan9/386", "darwin/arm64, linux/amd64, linux/arm64")
	wantError(t, Setup{Platform: "darwin/arm64", CUDA: true}.Check(), "CUDA", "only for linux/amd64")
}
