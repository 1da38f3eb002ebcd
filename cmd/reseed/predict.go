package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/runtime"
)

func init() {
	register(command{
		name: "predict", arguments: "MODEL [TEXT]", summary: "Follow one text, a file of them, or a story typed step by step",
		examples: []string{
			`reseed predict abcds "The robot is facing south. The robot turns left."`,
			"reseed predict cubes --input stories.jsonl --json --trace",
			"reseed predict abcds    # at a terminal: a live session",
		},
		bind: bindPredict,
	})
}

func bindPredict(flags *pflag.FlagSet) action {
	var p printer
	path := flags.String("input", "", "`FILE` of episodes, or of one prompt a line; - for standard input")
	flags.BoolVar(&p.json, "json", false, "print one line of JSON for each input")
	flags.BoolVar(&p.trace, "trace", false, "show the state after each step")
	compute := addModelFlags(flags)
	return func(ctx context.Context, args []string) error {
		switch {
		case len(args) == 0:
			return usagef("give a MODEL")
		case len(args) > 2:
			return usagef("put the TEXT in quotes, as one argument")
		case len(args) == 2 && *path != "":
			return usagef("give a TEXT or --input, not both")
		}
		model, err := compute.openModel(args[0])
		if err != nil {
			return err
		}
		defer model.Close()
		p.answers = model.Info().Answers
		switch {
		case len(args) == 2:
			return p.predictText(ctx, model, args[1])
		case *path == "" && term.IsTerminal(int(os.Stdin.Fd())):
			return p.converse(ctx, model)
		}
		return p.predictFile(ctx, model, cmp.Or(*path, "-"))
	}
}

// A printer writes outcomes for people or as JSON.
type printer struct{ json, trace, answers bool }

func (p printer) predictText(ctx context.Context, model *runtime.Model, text string) error {
	outcomes, err := model.PredictBatch(ctx, []envs.Episode{{Prompt: text}}, runtime.BatchOptions{Trace: p.trace})
	if err != nil {
		return err
	}
	if outcomes[0].Err == nil || p.json {
		err = p.print(os.Stdout, outcomes[0])
	}
	return cmp.Or(outcomes[0].Err, err)
}

func (p printer) predictFile(ctx context.Context, model *runtime.Model, path string) (err error) {
	input, name, err := openInput(path)
	if err != nil {
		return err
	}
	defer input.Close()
	out := newPromptWriter(os.Stdout)
	defer func() { err = cmp.Or(out.flush(), err) }()
	count, failed := 0, 0
	for outcome, err := range model.Stream(ctx, envs.ReadPrompts(input, name), runtime.BatchOptions{Trace: p.trace}) {
		if err != nil {
			return err
		}
		if count++; outcome.Err != nil {
			failed, outcome.Err = failed+1, atLine(outcome.Err, name, outcome.Episode.Line)
		}
		if err := p.print(out, outcome); err != nil {
			return err
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of the %d inputs could not be answered", failed, count)
	}
	return nil
}

func (p printer) print(w io.Writer, o runtime.Outcome) error {
	if p.json {
		return newJSONEncoder(w).Encode(p.line(o))
	}
	var text strings.Builder
	if o.Episode.ID != nil {
		fmt.Fprintf(&text, "%s: ", o.Episode.ID)
	}
	if o.Err != nil {
		fmt.Fprintf(&text, "error: %s\n", printable(o.Err.Error()))
	} else {
		if p.answers {
			fmt.Fprintln(&text, printable(o.Result.Answer))
		}
		for i, step := range o.Result.Steps {
			fmt.Fprintf(&text, "  %d. %s (%s)\n", i+1, describeState(step.State), describeConfidence(step.Confidence))
		}
		text.WriteString(describeStep(o.Result.Step))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (p printer) line(o runtime.Outcome) any {
	if o.Err != nil {
		return struct {
			ID    json.RawMessage `json:"id"`
			Error string          `json:"error"`
			Code  string          `json:"code"`
		}{o.Episode.ID, o.Err.Error(), runtime.Code(o.Err)}
	}
	line := struct {
		ID     json.RawMessage `json:"id"`
		Answer *string         `json:"answer"`
		runtime.Step
		Steps []runtime.Step `json:"steps,omitempty"`
	}{ID: o.Episode.ID, Step: o.Result.Step, Steps: o.Result.Steps}
	if p.answers {
		line.Answer = &o.Result.Answer
	}
	return line
}

func describeStep(step runtime.Step) string {
	text := ""
	if step.State != nil {
		text = fmt.Sprintf("  state: %s\n", describeState(step.State))
	}
	text += fmt.Sprintf("  confidence: %s\n", describeConfidence(step.Confidence))
	if step.Unknown != nil {
		text += fmt.Sprintf("  unknown words: %q\n", step.Unknown)
	}
	for _, doubt := range step.Doubts {
		text += fmt.Sprintf("  doubt: %s\n", printable(doubt))
	}
	return text
}

// describeConfidence rounds down, so that nothing looks surer than it is.
func describeConfidence(confidence float64) string {
	return fmt.Sprintf("%.3f", float64(int(confidence*1000))/1000)
}

func describeState(state envs.State) string {
	var entities []string
	for _, entity := range slices.Sorted(maps.Keys(state)) {
		text := entity + ":"
		for _, field := range slices.Sorted(maps.Keys(state[entity])) {
			text += fmt.Sprintf(" %s=%v", field, cmp.Or[any](state[entity][field], "null"))
		}
		entities = append(entities, text)
	}
	return printable(strings.Join(entities, "; "))
}

// A promptWriter buffers whole lines, but never for long: the program reading them may wait for one before it
// writes the next input.
type promptWriter struct {
	mutex   sync.Mutex
	buffer  *bufio.Writer
	pending bool
}

func newPromptWriter(w io.Writer) *promptWriter {
	return &promptWriter{buffer: bufio.NewWriterSize(w, 64<<10)}
}

func (w *promptWriter) Write(line []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !w.pending {
		w.pending = true
		time.AfterFunc(time.Millisecond, func() { _ = w.flush() }) // bufio keeps an error for the next call
	}
	if len(line) > w.buffer.Available() {
		if err := w.buffer.Flush(); err != nil {
			return 0, err
		}
	}
	return w.buffer.Write(line)
}

func (w *promptWriter) flush() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.pending = false
	return w.buffer.Flush()
}
