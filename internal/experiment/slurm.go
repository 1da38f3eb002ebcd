package experiment

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reseed/reseed/internal/bundle"
)

// Slurm says how to submit a sweep as a job array, with a shard in each job.
type Slurm struct {
	// Jobs is the number of shards. The default is one for each run.
	Jobs int
	// Threads and GPU are what each job asks for. Sbatch holds more options, which override them.
	Threads int
	GPU     bool
	Sbatch  []string
	// Command is a call of sweep that lacks only the plan, the folder, the shard and the threads.
	Command []string
}

// maxDefaultJobs is the highest index that Slurm's default MaxArraySize allows.
const maxDefaultJobs = 1000

// The command comes as the script's arguments, so nothing needs quoting. With exec it gets Slurm's SIGTERM itself,
// and saves a checkpoint.
const jobScript = `#!/bin/sh
shards=$1
shift
exec "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --threads "${SLURM_CPUS_ON_NODE:-0}"
`

// A Submission is what Submit did.
type Submission struct {
	// Job is empty if there was nothing to submit.
	Job string
	// Submitted and Queued count the shards that were submitted now, and those that Slurm had already.
	Submitted, Queued int
	Logs              string
}

// Submit submits the shards that have an unfinished run and are not in Slurm's queue.
func (s Slurm) Submit(ctx context.Context, folder Folder, plan Plan) (done Submission, err error) {
	absolute, err := filepath.Abs(string(folder))
	if err != nil {
		return done, err
	}
	folder, runs := Folder(absolute), plan.Runs()
	shards := min(cmp.Or(s.Jobs, maxDefaultJobs), len(runs))
	name := "reseed-" + Fingerprint([]any{folder, plan, shards})
	queued, err := slurmCommand(ctx, "squeue", "--noheader", "--array", "--name="+name, "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED", "--format=%K")
	if err != nil {
		return done, err
	}
	var indexes []string
	for i := 1; i <= shards; i++ {
		switch left, err := folder.Unfinished(Shard{i, shards}.Runs(runs)); {
		case err != nil:
			return done, err
		case left == nil:
		case slices.Contains(strings.Fields(queued), strconv.Itoa(i)):
			done.Queued++
		default:
			indexes = append(indexes, strconv.Itoa(i))
		}
	}
	planFile, err := folder.Record(plan)
	if done.Logs = folder.path("slurm"); err != nil || indexes == nil {
		return done, err
	}

	if err := os.MkdirAll(done.Logs, 0o777); err != nil {
		return done, err
	}
	if err := bundle.WriteFiles(done.Logs, map[string][]byte{"job.sh": []byte(jobScript)}); err != nil {
		return done, err
	}
	output := filepath.Join(strings.ReplaceAll(done.Logs, "%", "%%"), "%A_%a.log")
	options := []string{"--requeue", "--open-mode=append", "--output=" + output}
	if s.Threads > 0 {
		options = append(options, fmt.Sprint("--cpus-per-task=", s.Threads))
	}
	if s.GPU {
		options = append(options, "--gres=gpu:1")
	}
	reply, err := slurmCommand(ctx, "sbatch", slices.Concat(
		options, s.Sbatch,
		[]string{"--parsable", "--job-name=" + name, "--array=" + strings.Join(indexes, ",")},
		[]string{filepath.Join(done.Logs, "job.sh"), strconv.Itoa(shards)}, s.Command, []string{"--plan", planFile, "--out", absolute},
	)...)
	if err != nil {
		return done, err
	}
	done.Job, _, _ = strings.Cut(reply, ";") // the cluster's name may follow
	done.Submitted = len(indexes)
	return done, nil
}

func slurmCommand(ctx context.Context, name string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, name, args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%s failed (%w): %s", name, err, bytes.TrimSpace(failed.Stderr))
	} else if err != nil {
		return "", fmt.Errorf("--slurm needs Slurm's commands, as a cluster's login node has them: %w", err)
	}
	return strings.TrimSpace(string(output)), nil
}
