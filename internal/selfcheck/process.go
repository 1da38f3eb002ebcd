package selfcheck

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/run"
)

// processLimit ends a child that hangs.
const processLimit = 90 * time.Second

// A child is reseed in a process of its own.
type child struct {
	*exec.Cmd
	stderr bytes.Buffer
	ended  chan error
}

func (s *suite) child(ctx context.Context, args ...string) *child {
	args = append(args, "--device", s.Device, "--threads", strconv.Itoa(s.Threads), "--ort-library", s.Library, "--xla-plugin", s.XLAPlugin)
	c := &child{Cmd: exec.CommandContext(ctx, s.binary, args...), ended: make(chan error, 1)}
	c.Stderr = &c.stderr
	return c
}

func (c *child) start() error {
	if err := c.Start(); err != nil {
		return err
	}
	go func() { c.ended <- c.Wait() }()
	return nil
}

// failsSaying waits for an orderly failure: status 1 and a message, where a signal's default would kill it.
func (c *child) failsSaying(words string) error {
	if err := <-c.ended; c.ProcessState.ExitCode() != 1 || !strings.Contains(c.stderr.String(), words) {
		return fmt.Errorf("it ended with %v, and did not say %q: %.1000s", err, words, c.stderr.String())
	}
	return nil
}

// interrupt sends Ctrl+C once the child is at work.
func (c *child) interrupt(working func() bool) (string, error) {
	if err := c.start(); err != nil {
		return "", err
	}
	for !working() {
		select {
		case err := <-c.ended:
			return "", fmt.Errorf("it ended before it was interrupted (%v): %.1000s", err, c.stderr.String())
		case <-time.After(20 * time.Millisecond):
		}
	}
	began := time.Now()
	err := errors.Join(c.Process.Signal(os.Interrupt), c.failsSaying("interrupted"))
	return fmt.Sprintf("it stopped in %.2f s", time.Since(began).Seconds()), err
}

func (s *suite) interruptTraining(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, processLimit)
	defer cancel()
	folder := s.path("interrupted")
	detail, err := s.child(ctx, "train", "cubes", "--episodes", "1024", "--steps", "1000000", "--out", folder).interrupt(func() bool {
		_, err := os.Stat(filepath.Join(folder, run.CheckpointFile))
		return err == nil
	})
	if err == nil {
		_, err = run.Load(folder)
	}
	return detail, err
}

// interruptEvaluation feeds eval through a pipe. Once it has taken more than it can read ahead, it is computing.
func (s *suite) interruptEvaluation(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, processLimit)
	defer cancel()
	some, err := episodes(500, 1, 2)
	if err != nil {
		return "", err
	}
	var lines bytes.Buffer
	for _, episode := range some {
		if err := envs.Write(&lines, episode); err != nil {
			return "", err
		}
	}
	c, batches := s.child(ctx, "eval", "cubes", "--data", "-"), 0
	pipe, err := c.StdinPipe()
	if err != nil {
		return "", err
	}
	return c.interrupt(func() bool {
		_, err := pipe.Write(lines.Bytes())
		batches++
		return err == nil && batches > 16
	})
}

func (s *suite) exhaustTraining(ctx context.Context) (string, error) {
	if s.Device == "cpu" {
		return "", errNeedsGPU
	}
	ctx, cancel := context.WithTimeout(ctx, processLimit)
	defer cancel()
	// One layer's activations alone take some hundreds of gigabytes.
	c := s.child(ctx, "train", "cubes", "--arch", "text-only", "--width", "4096", "--layers", "2", "--batch", "32768",
		"--episodes", "1024", "--steps", "1", "--out", s.path("exhausted"))
	if err := c.start(); err != nil {
		return "", err
	}
	return "it suggests --batch 16384", c.failsSaying("--batch 16384")
}
