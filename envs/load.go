package envs

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// maxProblems is how many faults one error names.
const maxProblems = 10

// LoadTraining reads episodes once, infers their schema and returns them in compact form.
// Its error names up to ten problems, one a line, and wraps a *LineError for each that has a line.
// An episode without a Line, such as a generated one, gets its position.
func LoadTraining(episodes iter.Seq2[Episode, error], name string, missing Missing) (*Dataset, error) {
	inferred := newInference()
	d, err := load(episodes, name, missing, inferred)
	if err != nil {
		return nil, err
	}
	inferred.finish(d)
	return d, nil
}

// LoadValidation is LoadTraining in the schema of training. A label outside that schema is Unknown;
// a start or an observation outside it is an error, as it is when the model runs.
func LoadValidation(episodes iter.Seq2[Episode, error], name string, missing Missing, training *Dataset) (*Dataset, error) {
	codec, err := NewCodec(training.Schema)
	if err != nil {
		return nil, err
	}
	d, err := load(episodes, name, missing, fixedSchema{codec, training.AlwaysStart})
	if err != nil {
		return nil, err
	}
	d.Schema = training.Schema
	return d, nil
}

// A coder is the schema that episodes are loaded in, which may grow as they come.
type coder interface {
	Groups() []Group
	// encode returns a code for each group known so far. Input is a start or an observation, and not a label.
	encode(state State, input bool, line int) ([]int32, error)
	// null returns the code of null in a group.
	null(group int) (int32, error)
	needsStart() bool
}

type fixedSchema struct {
	*Codec
	alwaysStart bool
}

func (f fixedSchema) encode(state State, input bool, _ int) ([]int32, error) {
	if input {
		return f.encodePart(state)
	}
	return f.EncodeLabel(state), nil
}

func (f fixedSchema) null(group int) (int32, error) { return f.codes[group].code(nil), nil }

func (f fixedSchema) needsStart() bool { return f.alwaysStart }

// A loader gathers a dataset and its problems.
type loader struct {
	Dataset
	coder    coder
	missing  Missing
	texts    map[string]string
	problems []*LineError
	causes   map[string]bool // of the recurring errors that are among the problems
}

func load(episodes iter.Seq2[Episode, error], name string, missing Missing, coder coder) (*Dataset, error) {
	if err := missing.Validate(); err != nil {
		return nil, err
	}
	l := &loader{coder: coder, missing: missing, texts: map[string]string{}, causes: map[string]bool{}}
	l.Name, l.AlwaysStart = name, true
	if err := l.gather(episodes); err != nil {
		return nil, l.failure(err)
	}
	for i := 0; i < len(l.Episodes) && !l.full(); i++ {
		l.complete(&l.Episodes[i])
	}
	switch {
	case len(l.problems) > 0:
		return nil, l.failure(nil)
	case len(l.Episodes) == 0:
		return nil, fmt.Errorf("%s has no episodes", name)
	case len(coder.Groups()) == 0:
		return nil, fmt.Errorf("%s: no state has any field, so there is nothing to learn", name)
	}
	dataset := l.Dataset // a copy, which does not keep the loader alive
	return &dataset, nil
}

// gather returns only an error that ends the reading.
func (l *loader) gather(episodes iter.Seq2[Episode, error]) error {
	position := 0
	for episode, err := range episodes {
		position++
		if bad, ok := errors.AsType[*LineError](err); ok {
			l.report(bad.Line, bad.Err)
		} else if err != nil {
			return err
		} else {
			l.add(episode, cmp.Or(episode.Line, position))
		}
		if l.full() || errors.Is(err, ErrTooLong) { // such a line may never end
			break
		}
	}
	return nil
}

// add keeps an episode, or reports its first fault.
func (l *loader) add(episode Episode, line int) {
	coded, err := l.encode(episode, line)
	if err != nil {
		l.report(line, err)
		return
	}
	coded.Line = line
	l.Episodes = append(l.Episodes, coded)
	l.AlwaysStart = l.AlwaysStart && coded.Start != nil
}

func (l *loader) encode(episode Episode, line int) (coded Coded, err error) {
	switch {
	case len(episode.Steps) == 0:
		return coded, errors.New(`the episode has no steps; training needs "steps", each with a "text" and a "state"`)
	case episode.Start != nil:
		if coded.Start, err = l.coder.encode(episode.Start, true, line); err != nil {
			return coded, fmt.Errorf("start: %w", err)
		}
	case l.coder.needsStart():
		return coded, errors.New(`the episode has no "start", which every training episode has`)
	}
	coded.Steps = make([]CodedStep, len(episode.Steps))
	for i, step := range episode.Steps {
		if coded.Steps[i], err = l.encodeStep(step, line); err != nil {
			return coded, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	coded.Answer = l.intern(episode.Answer)
	return coded, nil
}

func (l *loader) encodeStep(step Step, line int) (coded CodedStep, err error) {
	if coded.Text = l.intern(step.Text); coded.Text == "" {
		return coded, errors.New(`the "text" is missing or empty`)
	}
	if step.State == nil {
		return coded, errors.New(`the "state" is missing; training needs the state after every step`)
	}
	if len(step.Observed) > 0 {
		if coded.Observed, err = l.coder.encode(step.Observed, true, line); err != nil {
			return coded, fmt.Errorf("observed: %w", err)
		}
	}
	if coded.State, err = l.coder.encode(step.State, false, line); err != nil {
		return coded, fmt.Errorf("state: %w", err)
	}
	return coded, nil
}

func (l *loader) intern(text string) string {
	text = strings.TrimSpace(text)
	if known, ok := l.texts[text]; ok {
		return known
	}
	l.texts[text] = text
	return text
}

// complete gives an episode's states the groups that were found after it, and fills in those that they leave out.
func (l *loader) complete(e *Coded) {
	if e.Start != nil {
		e.Start = l.widen(e.Start)
		l.fill(e.Start, nil, nil, e.Line, 0)
	}
	before := e.Start
	for i := range e.Steps {
		step := &e.Steps[i]
		if step.State = l.widen(step.State); step.Observed != nil {
			step.Observed = l.widen(step.Observed)
		}
		l.fill(step.State, before, step.Observed, e.Line, i+1)
		before = step.State
	}
}

func (l *loader) widen(codes []int32) []int32 {
	if more := len(l.coder.Groups()) - len(codes); more > 0 {
		return slices.Concat(codes, absentCodes(more))
	}
	return codes
}

// fill replaces Absent in the state after a step. Step 0 is the start.
func (l *loader) fill(codes, before, observed []int32, line, step int) {
	for i, code := range codes {
		var err error
		switch {
		case code != Absent:
		case l.missing == MissingAsk:
			if !l.causes[errAskMissing.cause] {
				err = fmt.Errorf("leaves out %s, %w", l.groupName(i), errAskMissing)
			}
		case l.missing == MissingUnchanged && observed != nil && observed[i] != Absent:
			codes[i] = observed[i]
		case l.missing == MissingUnchanged && before != nil:
			codes[i] = before[i]
		default:
			if codes[i], err = l.coder.null(i); codes[i] == Unknown && step == 0 {
				err = fmt.Errorf("leaves out %s, which is never null in training", l.groupName(i))
			}
		}
		if err != nil && step == 0 {
			l.report(line, fmt.Errorf("start: %w", err))
		} else if err != nil {
			l.report(line, fmt.Errorf("step %d: state: %w", step, err))
		}
	}
}

var errAskMissing = recurringError{"missing", errors.New(
	"which is given elsewhere; pass --missing unchanged if a field that is left out keeps its value, or --missing null if it has none")}

func (l *loader) groupName(i int) string {
	group := l.coder.Groups()[i]
	return fieldName(group.Entity, group.Field)
}

func (l *loader) full() bool { return len(l.problems) == maxProblems }

func (l *loader) report(line int, err error) {
	if recurring, ok := errors.AsType[recurringError](err); ok {
		if l.causes[recurring.cause] {
			return
		}
		l.causes[recurring.cause] = true
	}
	if !l.full() {
		l.problems = append(l.problems, &LineError{File: l.Name, Line: line, Err: err})
	}
}

// failure joins the problems, in the order of the file, and the error that ended the reading, if one did.
func (l *loader) failure(last error) error {
	slices.SortStableFunc(l.problems, func(a, b *LineError) int { return cmp.Compare(a.Line, b.Line) })
	var all []error
	for _, problem := range l.problems {
		all = append(all, problem)
	}
	if l.full() {
		all = append(all, fmt.Errorf("stopped after %d problems", maxProblems))
	}
	return errors.Join(append(all, last)...)
}
