package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/internal/experiment"
)

func init() {
	register(command{
		name: "sweep", arguments: "EXPERIMENT|FILE... --out DIR", summary: "Do the runs of the papers' experiments, or continue them",
		examples: []string{
			"reseed sweep --list",
			"reseed sweep main table3 --worlds abcds --out sweeps/small",
			"reseed sweep granularity mismatch --llm http://127.0.0.1:8080/v1 --out sweeps/maze",
			"reseed sweep runs.jsonl --shard 1/4 --out sweeps/mine",
			"reseed sweep table1 --preset paper --device cuda --slurm --sbatch=--time=24:00:00 --out sweeps/paper",
		},
		bind: bindSweep,
	})
}

type sweeping struct {
	flags         *pflag.FlagSet
	budget        experiment.Budget
	shard         experiment.Shard
	slurm         experiment.Slurm
	out, planFile string
	list, submit  bool
	llm           *llmFlags
	compute       *computeFlags
}

func bindSweep(flags *pflag.FlagSet) action {
	s := &sweeping{flags: flags, budget: experiment.Budget{FindModel: findModel}}
	flags.StringVar(&s.out, "out", "", "the sweep's folder, `DIR`")
	flags.BoolVar(&s.list, "list", false, "only list the runs; without an EXPERIMENT, list the experiments")
	flags.StringVar(&s.budget.Preset, "preset", experiment.Small, "small, or paper for the paper's size")
	flags.StringSliceVar(&s.budget.Worlds, "worlds", nil, "only these worlds, such as abcds,cubes or ant-maze (default: all)")
	flags.IntVar(&s.budget.Seeds, "seeds", 0, "the first `N` of the paper's five seeds (default: 1, or 5 for paper)")
	flags.StringVar(&s.budget.Backbone, "backbone", "", "as for train (default: tiny, or gpt2 for paper)")
	flags.IntVar(&s.budget.Steps, "steps", 0, "updates in a run (default: 1500, or until converged for paper)")
	flags.IntVar(&s.budget.Episodes, "episodes", 0, "training episodes (default: 65536, or 262144 for paper)")
	flags.IntVar(&s.budget.Tests, "tests", 0, "test episodes of each length (default: 400, 2000 for paper, 20 for an LLM)")
	flags.StringSliceVar(&s.budget.Translators, "translators", nil, "any of shortest, grounded and llm (default: all, but llm only with --llm)")
	flags.StringVar(&s.budget.Partitions, "partitions", "", "`FOLDER` with ant-maze-I.csv to ant-fall-IV.csv (default: the demos)")
	flags.StringVar(&s.budget.Model, "model", "maze", "the grounded translator's `MODEL`")
	flags.IntVar(&s.budget.Queries, "queries", 0, "times that an LLM translates each instruction (default: 1, or 10 for paper)")
	flags.Var(&s.shard, "shard", "do only the Ith of N shares of the runs")
	flags.BoolVar(&s.submit, "slurm", false, "submit the shards as a Slurm job array")
	flags.IntVar(&s.slurm.Jobs, "jobs", 0, "with --slurm, the number of shards (default: one for each run)")
	flags.StringArrayVar(&s.slurm.Sbatch, "sbatch", nil, "with --slurm, an `OPTION` for sbatch, as in --sbatch=--time=8:00:00; can be repeated")
	flags.StringVar(&s.planFile, "plan", "", "do the runs of a `FILE` in a sweep's plans/, as Slurm's jobs do")
	s.llm, s.compute = addLLMFlags(flags), addComputeFlags(flags)
	return s.run
}

func (s *sweeping) run(ctx context.Context, args []string) error {
	if s.list && len(args) == 0 && s.planFile == "" {
		for _, e := range experiment.Catalog() {
			fmt.Printf("%-12s %s\n", e.Name, e.Title)
		}
		return nil
	}
	threads := s.compute.threads // as asked for: a job may have more cores than this machine
	if err := s.check(args); err != nil {
		return err
	}
	plan, err := s.plan(ctx, args)
	if err != nil {
		return err
	}
	switch {
	case s.list:
		return s.printRuns(plan)
	case s.submit:
		return s.submitJobs(ctx, plan, threads)
	}

	display := newTrainingDisplay()
	defer display.close()
	sweep := experiment.Sweep{
		Folder: experiment.Folder(s.out), Compute: s.compute.backendOptions(), FindModel: findModel, Note: display.note, Watch: display.watch,
	}
	if sweep.LLM, err = s.llm.options(); err != nil {
		return err
	}
	if _, err := sweep.Folder.Record(plan); err != nil {
		return err
	}
	if err := sweep.Do(ctx, s.shard.Runs(plan.Runs())); errors.Is(err, context.Canceled) {
		return errors.New("interrupted; the same command continues the sweep")
	} else if err != nil {
		return err
	}
	_, err = fmt.Printf("Done. For the tables: reseed report %s\n", s.out)
	return err
}

func (s *sweeping) check(args []string) error {
	switch {
	case (len(args) == 0) == (s.planFile == ""):
		return usagef("name an experiment or a file of runs; reseed sweep --list shows the experiments")
	case s.out == "" && !s.list:
		return usagef("--out DIR is required")
	case s.submit && s.shard.N > 0:
		return usagef("--slurm submits every shard; --jobs N says how many there are")
	case !s.submit && (s.slurm.Jobs != 0 || s.slurm.Sbatch != nil):
		return usagef("--jobs and --sbatch go with --slurm")
	}
	for _, name := range []string{"seeds", "steps", "episodes", "tests", "queries", "jobs"} {
		if value, _ := s.flags.GetInt(name); value < 1 && s.flags.Changed(name) {
			return usagef("--%s must be at least 1, not %d", name, value)
		}
	}
	for _, option := range s.slurm.Sbatch {
		if !strings.HasPrefix(option, "-") {
			return usagef("--sbatch takes an option with its value, as in --sbatch=--time=8:00:00, not %q", option)
		}
	}
	return s.compute.check()
}

func (s *sweeping) plan(ctx context.Context, args []string) (experiment.Plan, error) {
	if s.planFile != "" {
		return experiment.ReadPlan(s.planFile)
	}
	if s.llm.URL != "" {
		options, err := s.llm.options()
		if err == nil {
			s.budget.LLM, err = experiment.Identify(ctx, options)
		}
		if err != nil {
			return experiment.Plan{}, err
		}
	}
	plan, err := s.budget.Plan(args...)
	if err != nil && !errors.As(err, new(*experiment.FileError)) {
		err = usageError{err}
	}
	return plan, err
}

func (s *sweeping) printRuns(plan experiment.Plan) error {
	rows := map[string][]string{}
	for _, entry := range plan.Entries {
		name := entry.Run.Name()
		rows[name] = append(rows[name], entry.Experiment+": "+printable(entry.Row))
	}
	for _, run := range s.shard.Runs(plan.Runs()) {
		if _, err := fmt.Printf("%s\t%s\n", run.Name(), strings.Join(rows[run.Name()], "; ")); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweeping) submitJobs(ctx context.Context, plan experiment.Plan, threads int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	s.slurm.Command = []string{self, "sweep"}
	for _, name := range []string{"device", "ort-library", "xla-plugin", "llm-concurrency", "llm-timeout", "llm-cache"} {
		if s.flags.Changed(name) {
			s.slurm.Command = append(s.slurm.Command, "--"+name+"="+s.flags.Lookup(name).Value.String())
		}
	}
	s.slurm.Threads, s.slurm.GPU = threads, s.compute.device == "cuda"
	done, err := s.slurm.Submit(ctx, experiment.Folder(s.out), plan)
	switch {
	case err != nil:
	case done.Job != "":
		_, err = fmt.Printf("Submitted job %s: %d shards, and %d more are in the queue. Logs are in %s.\n", done.Job, done.Submitted, done.Queued, done.Logs)
	case done.Queued > 0:
		_, err = fmt.Printf("Nothing to submit: the %d unfinished shards are in the queue.\n", done.Queued)
	default:
		_, err = fmt.Printf("Nothing to submit: every run has finished. For the tables: reseed report %s\n", s.out)
	}
	return err
}
