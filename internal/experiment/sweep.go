package experiment

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/llm"
	"github.com/reseed/reseed/train"
)

// A Sweep does runs in a folder, one after another.
type Sweep struct {
	Folder  Folder
	Compute backend.Options
	// LLM says how to call an endpoint. Which one is called is a part of each run.
	LLM       llm.Options
	FindModel ModelFinder
	// Note and Watch get remarks for the user and the state of training. Watch may be nil.
	Note  func(string)
	Watch func(train.Status)
}

// lockPoll is how often a run that another process holds is tried again.
const lockPoll = 500 * time.Millisecond

// Do finishes the runs. One that fails does not keep the others from being done. One that another process holds
// is put off to the end and waited for, so when Do returns nil every run has its result.
func (s *Sweep) Do(ctx context.Context, runs []Run) error {
	queue, err := s.Folder.Unfinished(runs)
	if err != nil {
		return err
	}
	left := len(queue)
	s.Note(fmt.Sprintf("%d of %d runs are left to do", left, len(runs)))
	var failures []error
	for i := 0; i < len(queue); i++ {
		run := queue[i]
		held, err := s.claim(ctx, run, i >= left)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case held:
			queue = append(queue, run)
		case errors.As(err, new(*llm.Error)): // it would fail the later runs too
			return errors.Join(append(failures, err)...)
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", run.Name(), err))
			s.Note(fmt.Sprintf("failed %v", failures[len(failures)-1]))
		}
	}
	if failures != nil {
		return fmt.Errorf("%d of %d runs failed, and the same command tries them again; the first was %w", len(failures), len(runs), failures[0])
	}
	return nil
}

// claim does a run under its lock, unless another process holds it or has finished it.
func (s *Sweep) claim(ctx context.Context, run Run, wait bool) (held bool, err error) {
	name := run.Name()
	if err := os.MkdirAll(s.Folder.path(runsFolder, name), 0o777); err != nil {
		return false, err
	}
	lock := flock.New(s.Folder.path(runsFolder, name, ".lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked && wait {
		s.Note("waiting for another process that is doing " + name)
		locked, err = lock.TryLockContext(ctx, lockPoll)
	}
	if !locked {
		return err == nil, err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if result, err := s.Folder.Result(run); result != nil || err != nil {
		return false, err
	}

	s.Note("starting " + name)
	result := Result{Run: run}
	switch {
	case run.Train != nil:
		err = s.trainAndScore(ctx, &result)
	case run.Study != nil:
		err = s.translate(ctx, &result)
	default:
		err = s.askLLM(ctx, &result)
	}
	if err != nil {
		return false, err
	}
	if err := store(s.Folder.path(runsFolder, name, resultFile), resultFormat, result); err != nil {
		return false, err
	}
	s.Note("finished " + name)
	return false, nil
}
