package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/internal/atomicfile"
	"github.com/reseed/reseed/internal/suggest"
	"github.com/reseed/reseed/runtime/translate"
	"github.com/reseed/reseed/runtime/translate/plot"
	"github.com/reseed/reseed/runtime/translate/prompted"
)

func init() {
	register(command{
		name: "translate", arguments: "--world W --partition FILE [TEXT]", summary: "Turn an instruction into the regions that an agent has learned",
		examples: []string{
			`reseed translate --world ant-maze --partition demo-3 "Go east to the end, turn left and stop half way."`,
			`reseed translate --world ant-fall --partition regions.csv --plot route.png "Go east, push the block north, cross it."`,
			"reseed translate --world my-map.json --partition regions.csv --input instructions.jsonl --json",
			"reseed translate --world ant-maze --partition demo-4 --translator llm --llm http://127.0.0.1:8080/v1 --score cases.jsonl --runs 10",
		},
		bind: bindTranslate,
	})
}

// A translation is one call of the command.
type translation struct {
	world, partition, kind, model string
	input, cases, plot            string
	json, trace                   bool
	scoring                       translate.Scoring
	llm                           *llmFlags
	compute                       *computeFlags

	m          *maze.Map
	translator translate.Translator
}

func bindTranslate(flags *pflag.FlagSet) action {
	var t translation
	flags.StringVar(&t.world, "world", "", "the `WORLD`: "+strings.Join(maze.Worlds, ", ")+" or a map file")
	flags.StringVar(&t.partition, "partition", "", "`FILE` of the agent's regions; a built-in world also has "+strings.Join(maze.Demos, ", "))
	flags.StringVar(&t.kind, "translator", "grounded", "grounded, llm, or shortest, which ignores the instruction")
	flags.StringVar(&t.input, "input", "", "`FILE` of {\"id\", \"prompt\"} lines, or of one instruction a line; - for standard input")
	flags.BoolVar(&t.json, "json", false, "print one line of JSON for each input")
	flags.BoolVar(&t.trace, "trace", false, "show the moves that were read, and the path walked")
	flags.StringVar(&t.plot, "plot", "", "draw the map, the regions and the route of TEXT in this PNG `FILE`")
	flags.StringVar(&t.cases, "score", "", "print the G-BLEU of each case in this `FILE` of {\"id\", \"prompt\", \"readings\"} lines")
	flags.IntVar(&t.scoring.Runs, "runs", 1, "with --score: translate each case `K` times")
	flags.StringVar(&t.model, "model", "maze", "grounded: the `MODEL` that reads clauses")
	t.llm, t.compute = addLLMFlags(flags), addComputeFlags(flags)
	return func(ctx context.Context, args []string) error {
		if t.llm.URL != "" && !flags.Changed("translator") {
			t.kind = "llm"
		}
		if err := t.check(args); err != nil {
			return err
		}
		if err := t.openMap(); err != nil {
			return err
		}
		closeTranslator, err := t.openTranslator()
		if err != nil {
			return err
		}
		defer closeTranslator()
		switch {
		case t.cases != "":
			return t.score(ctx)
		case len(args) == 1:
			return t.translateText(ctx, args[0])
		case t.input == "" && t.kind == "shortest" && (t.plot != "" || term.IsTerminal(int(os.Stdin.Fd()))):
			return t.translateText(ctx, "")
		}
		return t.translateFile(ctx)
	}
}

func (t *translation) check(args []string) error {
	kinds := []string{"grounded", "llm", "shortest"}
	switch {
	case t.world == "" || t.partition == "":
		return usagef("give --world and --partition, such as --world ant-maze --partition demo-3")
	case !slices.Contains(kinds, t.kind):
		return usageError{suggest.Unknown("translator", t.kind, kinds)}
	case (t.kind == "llm") != (t.llm.URL != ""):
		return usagef("--translator llm and --llm URL go together")
	case len(args) > 1:
		return usagef("put the TEXT in quotes, as one argument")
	case len(args) == 1 && t.input != "" || t.cases != "" && (len(args) == 1 || t.input != ""):
		return usagef("give only one of TEXT, --input and --score")
	case t.plot != "" && (t.input != "" || t.cases != "" || len(args) == 0 && t.kind != "shortest"):
		return usagef("--plot draws one route, so it needs a TEXT")
	case t.plot != "" && !strings.EqualFold(filepath.Ext(t.plot), ".png"):
		return usagef("--plot writes PNG, so its FILE must end in .png")
	case t.scoring.Runs < 1 || t.scoring.Runs > 1000 || t.scoring.Runs > 1 && t.cases == "":
		return usagef("--runs goes with --score, and is from 1 to 1000")
	case t.partition == "-" && len(args) == 0 && cmp.Or(t.input, t.cases, "-") == "-":
		return usagef("the partition and the instructions cannot both be standard input")
	}
	return t.compute.check()
}

func (t *translation) openMap() (err error) {
	world := maze.Builtin(t.world)
	if world == nil {
		world, err = readFile(t.world, maze.ReadWorld)
		if errors.Is(err, fs.ErrNotExist) {
			return usagef("there is no map file %q, and %w", t.world, suggest.Unknown("world", t.world, maze.Worlds))
		} else if err != nil {
			return err
		}
	}
	t.m, err = readFile(t.partition, func(r io.Reader, name string) (*maze.Map, error) { return maze.ReadPartition(world, r, name) })
	if errors.Is(err, fs.ErrNotExist) && slices.Contains(maze.Demos, t.partition) {
		t.m, err = maze.Demo(t.world, t.partition)
	}
	if err == nil && t.m.Shift != 0 {
		fmt.Fprintf(os.Stderr, "%s is in the frame of STAR's simulator, so %g is added to x.\n", t.m.Name, t.m.Shift)
	}
	return err
}

func readFile[T any](path string, read func(io.Reader, string) (T, error)) (result T, err error) {
	input, name, err := openInput(path)
	if err != nil {
		return result, err
	}
	defer input.Close()
	return read(input, name)
}

func (t *translation) openTranslator() (closeTranslator func() error, err error) {
	switch t.kind {
	case "shortest":
		t.translator = translate.Shortest{}
	case "llm":
		options, err := t.llm.options()
		if err != nil {
			return nil, err
		}
		if t.translator, err = prompted.New(options); err != nil {
			return nil, usageError{err}
		}
		t.scoring.Workers = options.Concurrency
	default:
		model, err := t.compute.openModel(t.model)
		if err != nil {
			return nil, err
		}
		if t.translator, err = translate.NewGrounded(model); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", t.model, err), model.Close())
		}
		return model.Close, nil
	}
	return func() error { return nil }, nil
}

func (t *translation) translateText(ctx context.Context, text string) error {
	outcome := translate.Outcome{}
	outcome.Route, outcome.Err = t.translator.Translate(ctx, t.m, text, 0)
	if outcome.Err == nil || t.json {
		if err := t.print(outcome); err != nil {
			return err
		}
	} else if t.trace {
		fmt.Print(describeMoves(outcome.Route))
	}
	stopped, hasWalk := errors.AsType[*maze.StopError](outcome.Err)
	if hasWalk {
		outcome.Route.Walk = stopped.Walk
	}
	if t.plot == "" || outcome.Err != nil && !hasWalk {
		return outcome.Err
	}
	return errors.Join(outcome.Err, atomicfile.Write(t.plot, func(w io.Writer) error { return plot.PNG(w, t.m, outcome.Route.Walk) }))
}

func (t *translation) translateFile(ctx context.Context) error {
	input, name, err := openInput(cmp.Or(t.input, "-"))
	if err != nil {
		return err
	}
	defer input.Close()
	count, failed := 0, 0
	for outcome, err := range translate.Stream(ctx, t.translator, t.m, envs.ReadPrompts(input, name), t.scoring.Workers) {
		if err != nil {
			return err
		}
		if count++; outcome.Err != nil {
			failed, outcome.Err = failed+1, atLine(outcome.Err, name, outcome.Episode.Line)
		}
		if err := t.print(outcome); err != nil {
			return err
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of the %d instructions could not be translated", failed, count)
	}
	return nil
}

func (t *translation) print(o translate.Outcome) error {
	if t.json {
		return newJSONEncoder(os.Stdout).Encode(t.line(o))
	}
	id := ""
	if o.Episode.ID != nil {
		id = string(o.Episode.ID) + ": "
	}
	text := strings.Trim(fmt.Sprint(o.Route.Regions), "[]") + "\n"
	if o.Err != nil {
		text = "error: " + printable(o.Err.Error()) + "\n"
	}
	if t.trace {
		text += describeMoves(o.Route)
	}
	for _, warning := range o.Route.Warnings {
		fmt.Fprintf(os.Stderr, "%swarning: %s\n", id, warning)
	}
	_, err := fmt.Print(id, text)
	return err
}

func (t *translation) line(o translate.Outcome) any {
	line := struct {
		ID       json.RawMessage `json:"id"`
		Regions  []int           `json:"regions,omitempty"`
		Error    string          `json:"error,omitempty"`
		Code     string          `json:"code,omitempty"`
		Unknown  []string        `json:"unknown_words,omitempty"`
		Warnings []string        `json:"warnings,omitempty"`
		Moves    []maze.Move     `json:"moves,omitempty"`
		Path     []maze.Point    `json:"path,omitempty"`
	}{ID: o.Episode.ID, Regions: o.Route.Regions, Unknown: o.Route.Unknown, Warnings: o.Route.Warnings}
	if o.Err != nil {
		line.Error, line.Code = o.Err.Error(), translate.Code(o.Err)
	}
	if t.trace {
		line.Moves, line.Path = o.Route.Moves, o.Route.Path
	}
	return line
}

func describeMoves(route translate.Route) (text string) {
	for _, move := range route.Moves {
		text += fmt.Sprintf("  %q: %v\n", move.Clause, move)
	}
	if route.Unknown != nil {
		text += fmt.Sprintf("  unknown words: %q\n", route.Unknown)
	}
	if route.Path != nil {
		text += fmt.Sprintf("  path: %s\n", strings.Trim(fmt.Sprint(route.Path), "[]"))
	}
	return text
}

func (t *translation) score(ctx context.Context) error {
	cases, err := readFile(t.cases, translate.ReadCases)
	if err != nil {
		return err
	}
	scores, err := t.scoring.Score(ctx, t.translator, t.m, cases)
	if err != nil {
		return err
	}
	if len(scores) == 0 {
		return fmt.Errorf("%s has no case for the world %s", t.cases, t.m.World.Name)
	}
	if t.json {
		return newJSONEncoder(os.Stdout).Encode(map[string]any{"gleu": translate.Mean(scores), "cases": scores})
	}
	for _, s := range scores {
		fmt.Printf("%s: %.3f", s.ID, s.GLEU)
		if s.Before != nil {
			fmt.Printf(" (before the block %.3f, after %.3f)", *s.Before, *s.After)
		}
		if s.Refused > 0 {
			fmt.Printf(", no route in %d of %d runs", s.Refused, s.Runs)
		}
		fmt.Println()
	}
	_, err = fmt.Printf("mean G-BLEU of %d cases: %.3f\n", len(scores), translate.Mean(scores))
	return err
}
