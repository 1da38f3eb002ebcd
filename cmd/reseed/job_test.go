package main

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reseed/reseed/internal/run"
)

func TestTheMainJobOnAFileOfEpisodes(t *testing.T) {
	s := newShell(t)
	log := s.output("generate", "abcds", "--count", "1500", "--actions", "1-4")
	if stdout, stderr := s.expect(0, log, "train", "--data", "-", "--out", "run"); !strings.Contains(stdout, "converged") || !strings.Contains(stderr, "closed language") {
		t.Errorf("%s%s", stdout, stderr)
	}
	s.output("export", "run", "--out", "model")
	if report := s.objects(s.output("parity", "run", "model", "--json"))[0]; report["passed"] != true {
		t.Error(report)
	}
	stdout, _ := s.expect(0, s.output("generate", "abcds", "--count", "50", "--actions", "40", "--seed", "9"), "eval", "model", "--data", "-", "--json")
	for field, want := range map[string]float64{"count": 50, "refused": 0, "answer_accuracy": 1, "state_accuracy": 1, "step_accuracy": 1} {
		if got := s.objects(stdout)[0][field]; got != want {
			t.Errorf("%s is %v", field, got)
		}
	}
	if info := s.objects(s.output("inspect", "model", "--json"))[0]; info["architecture"] != "recurrent" || info["schema"] == nil {
		t.Error(info)
	}
	if _, stderr := s.expect(1, "", "predict", "run", "x"); !strings.Contains(stderr, "reseed export run") {
		t.Error(stderr)
	}
	if err := os.Rename(filepath.Join(s.dir, "model"), filepath.Join(s.dir, "cubes")); err != nil {
		t.Fatal(err)
	}
	if _, stderr := s.expect(2, "", "inspect", "cubes"); !strings.Contains(stderr, "both") {
		t.Error(stderr)
	}
}

func TestARealBackboneGoesThroughTheMainJob(t *testing.T) {
	s := newShell(t)
	s.output("train", "abcds", "--arch", "two-pass", "--backbone", "distilgpt2", "--steps", "2", "--batch", "2", "--episodes", "32", "--out", "run")
	s.output("export", "run", "--out", "model")
	stdout, _ := s.expect(0, s.output("generate", "abcds", "--count", "2", "--actions", "1"), "eval", "model", "--data", "-", "--json")
	if report := s.objects(stdout)[0]; report["count"] != 2.0 || report["step_accuracy"] == nil {
		t.Error(report)
	}
}

func TestPredictAnswersEveryLineInOrder(t *testing.T) {
	s := newShell(t)
	input := `{"id": 7, "prompt": "The robot is facing south. The robot turns left."}
{"id": "b", "prompt": "The robot flies."}
{"id": "c", "prompt":
{"id": "<d>", "start": {"robot": {"facing": "west"}}, "steps": [{"text": "The robot turns around.", "state": 3.5}]}`
	stdout, _ := s.expect(1, input, "predict", "abcds", "--input", "-", "--json", "--trace")
	lines := s.objects(stdout)
	if len(lines) != 4 || lines[0]["id"] != 7.0 || len(lines[0]["steps"].([]any)) != 2 || lines[1]["code"] != "outside_language" ||
		lines[2]["code"] != "bad_input" || lines[3]["answer"] != "The robot is now facing east." || lines[3]["id"] != "<d>" {
		t.Error(stdout)
	}
	plain, _ := s.expect(0, "\uFEFFThe robot is facing west.\r\n\r\nThe robot is facing north", "predict", "abcds", "--input", "-", "--json")
	if lines := s.objects(plain); len(lines) != 2 || lines[1]["answer"] != "The robot is now facing north." {
		t.Error(plain)
	}
}

var smallRun = strings.Fields("train abcds --arch two-pass --episodes 512 --width 16 --layers 1 --batch 8 --steps 1500 --threads 1 --out")

func TestTrainingKilledAtAnyMomentEndsAsIfUnbroken(t *testing.T) {
	s, random := newShell(t), rand.New(rand.NewPCG(4, 4))
	s.output(append(smallRun, "unbroken")...)
	for _, limit := range []time.Duration{20, 100, 400, 1000, 2500} {
		cmd := s.command(append(smallRun, "killed")...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Millisecond * (limit/2 + time.Duration(random.Int64N(int64(limit/2)))))
		_, _ = cmd.Process.Kill(), cmd.Wait() // it may have finished
	}
	s.output(append(smallRun, "killed")...)
	s.output("export", "killed", "--out", "model")
	if report := s.objects(s.output("parity", "unbroken", "model", "--json"))[0]; report["passed"] != true {
		t.Error(report)
	}
}

// A limit on file size fails writes as a full disk does.
func (s shell) withFullDisk(args ...string) string {
	s.Helper()
	inner := s.command(args...)
	cmd := exec.Command("sh", append([]string{"-c", `ulimit -f 64; exec "$@"`, "sh"}, inner.Args...)...)
	cmd.Dir, cmd.Env = inner.Dir, inner.Env
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 {
		s.Fatalf("%v: status %d: %s", args, cmd.ProcessState.ExitCode(), output)
	}
	return string(output)
}

func TestAFullDiskOrAClosedPipeLeavesEarlierResultsWhole(t *testing.T) {
	s := newShell(t)
	s.output("train", "abcds", "--minutes", "0.001", "--out", "run")
	s.output("export", "run", "--out", "model")
	if message := s.withFullDisk("train", "abcds", "--minutes", "1", "--out", "run"); !strings.Contains(message, "the one before is kept") {
		t.Error(message)
	}
	s.withFullDisk("export", "run", "--out", "model")
	s.output("parity", "run", "model")

	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	reader, closed, pipeErr := os.Pipe()
	if err != nil || pipeErr != nil || reader.Close() != nil {
		t.Fatal(err, pipeErr)
	}
	for _, out := range []*os.File{full, closed} {
		cmd := s.command("predict", "abcds", "--input", "-")
		cmd.Stdin, cmd.Stdout = strings.NewReader("The robot is facing west."), out
		if cmd.Run() == nil {
			t.Errorf("predict into %s succeeded", out.Name())
		}
	}
	cmd := s.command("train", "abcds", "--minutes", "1", "--out", "run")
	cmd.Stderr = closed
	err = cmd.Run()
	if checkpoint, loadErr := run.Load(filepath.Join(s.dir, "run")); err != nil || loadErr != nil || checkpoint.Card.Training.Steps < 100 {
		t.Errorf("training must outlive the reader of its log: %v, %v", err, loadErr)
	}
}

func TestSelfcheckPassesOnTheCPU(t *testing.T) {
	s := newShell(t)
	passed := 0
	for _, result := range s.objects(s.output("selfcheck", "--steps", "20", "--json")) {
		if result["status"] == "passed" {
			passed++
		}
	}
	if passed != 10 {
		t.Errorf("%d checks passed", passed)
	}
}
