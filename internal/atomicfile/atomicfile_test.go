package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func oneFile(name, contents string) func(string) error {
	return func(dir string) error { return os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o666) }
}

type tester interface {
	Helper()
	Fatal(...any)
}

func must(t tester, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// expect compares all the files under root, with their contents, and finds temporary folders too.
func expect(t tester, root string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Type().IsRegular() || strings.Contains(name, ".reseed-")) {
			data, _ := os.ReadFile(filepath.Join(root, name))
			got[name] = string(data)
		}
		return err
	}))
	if !maps.Equal(got, want) {
		t.Fatal(fmt.Sprintf("got %v, want %v", got, want))
	}
}

func noExchange(_, _ string) error { return errors.ErrUnsupported }

func TestTheLastSuccessIsWhatRemains(t *testing.T) {
	base, fault := t.TempDir(), errors.New("fault")
	rapid.Check(t, func(t *rapid.T) {
		root, err := os.MkdirTemp(base, "")
		must(t, err)
		want := map[string]string{}
		for step := range 3 {
			contents, outcome := rapid.String().Draw(t, "contents"), rapid.SampledFrom([]error{nil, fault}).Draw(t, "outcome")
			name := "file"
			if rapid.Bool().Draw(t, "folder") {
				name = fmt.Sprint("dir/", step)
				swap := rapid.SampledFrom([]func(a, b string) error{exchange, noExchange}).Draw(t, "exchange")
				err = replaceDir(root+"/dir/", func(dir string) error { return errors.Join(oneFile(fmt.Sprint(step), contents)(dir), outcome) }, swap)
			} else {
				err = Write(root+"/file", func(w io.Writer) error { return errors.Join(text(contents)(w), outcome) })
			}
			if !errors.Is(err, outcome) {
				t.Fatalf("got %v, want %v", err, outcome)
			}
			if err == nil {
				maps.DeleteFunc(want, func(old, _ string) bool { return filepath.Dir(old) == filepath.Dir(name) })
				want[name] = contents
			}
			expect(t, root, want)
		}
	})
}

func TestLinksAndPermissionsAreKept(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("far", 0o777), os.Symlink("far/file", "file"), os.Symlink("far/dir", "dir"))
	must(t, Write("file", text("1")), ReplaceDir("dir/", oneFile("a", "1"))) // the links dangle
	must(t, os.Chmod("file", 0o600), os.Chmod("dir", 0o700))
	must(t, Write("file", text("2")), ReplaceDir("dir/", oneFile("b", "2")))
	expect(t, ".", map[string]string{"far/file": "2", "far/dir/b": "2"})
	for path, want := range map[string]fs.FileMode{"file": 0o600, "dir": 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v, %v", path, info, err)
		}
	}
}

func TestWrongTargetsAreLeftAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Write("file", text("1")), ReplaceDir("new/dir", oneFile("a", "1")), os.Symlink("loop", "loop"))
	for want, err := range map[string]error{
		"not a regular file": Write("new/dir", text("2")),
		"not a folder":       ReplaceDir("file", oneFile("a", "2")),
		"absent/file":        Write("absent/file", text("2")),
		"loop":               Write("loop", text("2")),
		"empty":              ReplaceDir("", oneFile("a", "2")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	expect(t, ".", map[string]string{"file": "1", "new/dir/a": "1"})
}

func TestWritersDoNotDisturbEachOther(t *testing.T) {
	root := t.TempDir()
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 10 {
				if err := errors.Join(Write(root+"/file", text("x")), ReplaceDir(root+"/dir", oneFile("a", "x"))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	expect(t, root, map[string]string{"file": "x", "dir/a": "x"})
}

func TestAKillLosesNothingAndIsCleanedUp(t *testing.T) {
	if root := os.Getenv("ATOMICFILE_VICTIM"); root != "" {
		must(t, ReplaceDir(root+"/dir", func(dir string) error {
			must(t, oneFile("b", "new")(dir))
			return Write(root+"/file", func(w io.Writer) error {
				must(t, text(strings.Repeat("new", 1<<16))(w))
				fmt.Println("halfway")
				time.Sleep(time.Minute)
				return nil
			})
		}))
	}
	root := t.TempDir()
	must(t, Write(root+"/file", text("old")), ReplaceDir(root+"/dir", oneFile("a", "old")))
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "ATOMICFILE_VICTIM="+root)
	output, err := victim.StdoutPipe()
	must(t, err, victim.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	must(t, err, Write(root+"/other", text("1")))
	if live, _ := filepath.Glob(root + "/" + TempPrefix + "*"); len(live) != 2 {
		t.Errorf("a running writer has the temporary entries %v, want two", live)
	}
	must(t, victim.Process.Kill())
	_ = victim.Wait()
	must(t, Write(root+"/other", text("2")))
	expect(t, root, map[string]string{"file": "old", "dir/a": "old", "other": "2"})
}

func TestAFolderLeftAsideComesBack(t *testing.T) {
	root := t.TempDir()
	must(t, ReplaceDir(root+"/.dir.reseed-old", oneFile("a", "old")))
	if err := replaceDir(root+"/dir", func(string) error { return io.EOF }, noExchange); err != io.EOF {
		t.Errorf("got %v", err)
	}
	expect(t, root, map[string]string{"dir/a": "old"})
}
