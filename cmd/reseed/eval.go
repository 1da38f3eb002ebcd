package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/experiment"
	"github.com/reseed/reseed/internal/experiment/incontext"
	"github.com/reseed/reseed/internal/llm"
	"github.com/reseed/reseed/runtime/evaluate"
)

func init() {
	register(command{
		name: "eval", arguments: "MODEL | WORLD --llm URL", summary: "Measure a model's accuracy, or that of an LLM with examples in its prompt",
		examples: []string{
			"reseed eval cubes",
			"reseed generate cubes --count 20 --actions 1000 | reseed eval cubes --data - --json",
			"reseed eval my-model --data big.jsonl --shard 1/2 > 1.json",
			"reseed eval abcds --llm http://127.0.0.1:8080/v1",
			"reseed eval --llm http://127.0.0.1:8080/v1 --examples train.jsonl --data test.jsonl",
		},
		bind: bindEval,
	})
}

type episodeStream = iter.Seq2[envs.Episode, error]

type evaluation struct {
	flags          *pflag.FlagSet
	data, examples string
	json           bool
	shard          experiment.Shard
	tests          int
	seed           uint64
	llm            *llmFlags
	compute        *computeFlags
}

func bindEval(flags *pflag.FlagSet) action {
	e := &evaluation{flags: flags}
	flags.StringVar(&e.data, "data", "", "`FILE` of labelled episodes (default: the world's test splits)")
	flags.BoolVar(&e.json, "json", false, "print JSON")
	flags.Var(&e.shard, "shard", "score only every Nth episode, from the Ith, and print JSON for reseed report to merge")
	e.compute, e.llm = addModelFlags(flags), addLLMFlags(flags)
	flags.StringVar(&e.examples, "examples", "", "with --llm, a `FILE` whose first ten episodes it is shown (default: the WORLD's)")
	flags.IntVar(&e.tests, "tests", incontext.PaperProblems, "with --llm, episodes from each of the WORLD's five test splits")
	flags.Uint64Var(&e.seed, "seed", 1, "with --llm, seed of the WORLD's examples and tests")
	return func(ctx context.Context, args []string) error {
		if e.llm.URL != "" {
			return e.scoreLLM(ctx, args)
		}
		return e.scoreModel(ctx, args)
	}
}

func (e *evaluation) scoreModel(ctx context.Context, args []string) (err error) {
	e.flags.Visit(func(f *pflag.Flag) {
		if strings.HasPrefix(f.Name, "llm") || slices.Contains([]string{"examples", "tests", "seed"}, f.Name) {
			err = usagef("--%s goes with --llm URL", f.Name)
		}
	})
	if err != nil || len(args) != 1 {
		return cmp.Or(err, usagef("give one MODEL"))
	}
	model, err := e.compute.openModel(args[0])
	if err != nil {
		return err
	}
	defer model.Close()
	world, err := worlds.Find(model.Info().World)
	if err != nil && e.data == "" {
		return usagef("%s was not trained on a built-in world, so give --data FILE", args[0])
	}
	return e.score(model.Info().ID, worlds.Test(world), func(episodes episodeStream) (*evaluate.Tally, error) {
		return evaluate.Score(ctx, model, episodes)
	})
}

func (e *evaluation) scoreLLM(ctx context.Context, args []string) error {
	var examples, tests episodeStream
	switch {
	case len(args) > 1 || (len(args) == 0) != (e.data != "" && e.examples != ""):
		return usagef("with --llm, give either a WORLD or both --examples and --data")
	case e.tests < 1 || e.tests > worlds.TestSplitSize:
		return usagef("--tests must be 1 to %d", worlds.TestSplitSize)
	case e.data != "" && e.flags.Changed("tests"):
		return usagef("--tests goes with a WORLD's test splits; all of --data is scored")
	case e.data != "" && e.data == e.examples:
		return usagef("--examples and --data must differ, or the LLM is shown the answers")
	case len(args) == 1:
		world, err := worlds.Find(args[0])
		if err != nil {
			return usageError{err}
		}
		examples, tests = incontext.Examples(world, e.seed), incontext.Problems(world, e.tests, e.seed)
	}
	options, err := e.llm.options()
	if err != nil {
		return err
	}
	client, err := llm.New(options)
	if err != nil {
		return usageError{err}
	}
	if e.examples != "" {
		input, name, err := openInput(e.examples)
		if err != nil {
			return err
		}
		defer input.Close()
		examples = envs.Read(input, name)
	}
	baseline, err := incontext.New(client, examples)
	if err != nil {
		return err
	}
	model, err := client.Model(ctx)
	if err != nil {
		return err
	}
	subject := experiment.Fingerprint([]any{model, options.Temperature, options.MaxTokens, baseline.Solved(), e.tests})
	return e.score(subject, tests, func(episodes episodeStream) (*evaluate.Tally, error) { return baseline.Score(ctx, episodes) })
}

// score prints the scores on --data, or else on the given tests.
func (e *evaluation) score(subject string, tests episodeStream, score func(episodeStream) (*evaluate.Tally, error)) error {
	data := sha256.New()
	if e.data != "" {
		input, name, err := openInput(e.data)
		if err != nil {
			return err
		}
		defer input.Close()
		var file io.Reader = input
		if e.shard.N > 0 { // only a shard has to say which file it is of
			file = io.TeeReader(input, data)
		}
		tests = envs.Read(file, name)
	}
	tally, err := score(e.shard.Episodes(tests))
	if err != nil {
		return err
	}
	if e.shard.N == 0 {
		return printEvaluation(tally.Report(), e.json)
	}
	part := experiment.Part{Report: tally.Report(), Shard: e.shard, Subject: subject, Data: fmt.Sprintf("%x", data.Sum(nil)), Tally: tally}
	return newJSONEncoder(os.Stdout).Encode(part)
}

func printEvaluation(r evaluate.Report, asJSON bool) error {
	if asJSON {
		return newJSONEncoder(os.Stdout).Encode(r)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	row := func(name string, s evaluate.Scores) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%s\t%s\n", name, s.Count, s.Refused,
			withError(s.Answer, s.AnswerError), withError(s.State, s.StateError), withError(s.Step, s.StepError))
	}
	fmt.Fprintln(table, "actions\tepisodes\trefused\tanswer\tlast state\tevery state")
	for _, length := range r.Lengths() {
		row(strconv.Itoa(length), r.ByLength[length])
	}
	row("all", r.Scores)
	_ = table.Flush() // it writes to memory

	fields := slices.Sorted(maps.Keys(r.ByField))
	slices.SortStableFunc(fields, func(a, b string) int { return cmp.Compare(r.ByField[a], r.ByField[b]) })
	for _, field := range fields[:min(len(fields), 3)] {
		if r.ByField[field] < 1 {
			fmt.Fprintf(&text, "weak field %q: %s\n", field, percent(r.ByField[field]))
		}
	}
	for _, refusal := range r.Refusals {
		fmt.Fprintf(&text, "refused, line %d: %s\n", refusal.Line, printable(refusal.Error))
	}
	if r.CalibrationError != nil {
		fmt.Fprintf(&text, "calibration error of the confidence: %.3f\n", *r.CalibrationError)
	}
	_, err := fmt.Printf("%s%s, %.1f s\n", text.String(), printable(cmp.Or(r.LLM, r.Precision+" on "+r.Device)), r.Seconds)
	return err
}

func withError(share, standardError *float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%s ± %.2f", percent(*share), 100**standardError)
}
