package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const asReseed = "RESEED_TEST_MAIN"

// TestMain lets the tests run this binary as reseed, so that exit statuses, signals and pipes are real.
func TestMain(m *testing.M) {
	if os.Getenv(asReseed) != "" {
		main()
	}
	os.Exit(m.Run())
}

// A shell runs reseed in an empty folder of its own.
type shell struct {
	*testing.T
	dir string
}

func newShell(t *testing.T) shell { return shell{t, t.TempDir()} }

func (s shell) command(args ...string) *exec.Cmd {
	binary, err := os.Executable()
	if err != nil {
		s.Fatal(err)
	}
	cmd := exec.CommandContext(s.Context(), binary, args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), asReseed+"=1")
	return cmd
}

// expect runs a command that must exit with the given status.
func (s shell) expect(status int, input string, args ...string) (stdout, stderr string) {
	s.Helper()
	var out, log bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &log
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		s.Fatalf("reseed %s: %v, want status %d\n%s%s", strings.Join(args, " "), err, status, out.String(), log.String())
	}
	return out.String(), log.String()
}

func (s shell) output(args ...string) string {
	s.Helper()
	stdout, _ := s.expect(0, "", args...)
	return stdout
}

func (s shell) objects(text string) (objects []map[string]any) {
	s.Helper()
	for line := range strings.Lines(text) {
		var object map[string]any
		if err := json.Unmarshal([]byte(line), &object); err != nil {
			s.Fatalf("%q: %v", line, err)
		}
		objects = append(objects, object)
	}
	return objects
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	s := newShell(t)
	for name := range commands {
		if help := s.output(name, "--help"); !strings.Contains(help, "Examples:\n") || !strings.Contains(help, "  reseed "+name) {
			t.Errorf("%s: %s", name, help)
		}
	}
}

func TestWrongCallsAndFailures(t *testing.T) {
	s := newShell(t)
	for _, c := range []struct {
		status     int
		call, says string
	}{
		{2, "trian", `did you mean "train"?`},
		{2, "train cube --out r", `did you mean "cubes"?`},
		{2, "train cubes", "--out"},
		{2, "train cubes --out r --arch twopass", `did you mean "two-pass"?`},
		{2, "train cubes --out r --minutes -1", "--minutes"},
		{2, "train cubes --out r --precision bf16", "--device cuda"},
		{1, "train cubes --out r --precision bf16 --device cuda --xla-plugin /nowhere/cuda.so", "/nowhere/cuda.so"},
		{2, "train cubes --out r --members 17", "1 to 16"},
		{1, "train abcds --out r --members 2", "open language"},
		{2, "generate abdcs", `did you mean "abcds"?`},
		{2, "generate abcds --actions 9-3", "actions"},
		{2, "predict abcds --threads -1 x", "--threads"},
		{2, "eval abcds --device tpu", "cpu or cuda"},
		{1, "predict cubse x", `did you mean "cubes"?`},
		{1, "predict abcds --input missing.txt", "missing.txt"},
		{1, "predict abcds x --ort-library /nowhere/lib.so", "/nowhere/lib.so"},
		{1, "export nothing --out m", "no checkpoint"},
		{1, "train abcds --backbone distilgtp2 --out r", `did you mean "distilgpt2"?`},
	} {
		if stdout, stderr := s.expect(c.status, "", strings.Fields(c.call)...); stdout != "" || !strings.Contains(stderr, c.says) {
			t.Errorf("%s: %s%s", c.call, stdout, stderr)
		}
	}
}
