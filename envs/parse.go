package envs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An episodeParser turns the JSON text of one episode after another into episodes.
type episodeParser struct {
	scanner
	states stateParser
	labels bool   // whether to read "state" and "answer"
	steps  []Step // reused, so that an episode's own slice is allocated once
}

func newEpisodeParser(labels bool) *episodeParser {
	p := &episodeParser{labels: labels}
	p.states.shareRepeats()
	return p
}

// A keySet holds the known keys that an object has had so far.
type keySet uint8

const (
	idKey keySet = 1 << iota
	startKey
	stepsKey
	promptKey
	answerKey
	textKey
	stateKey
	observedKey
)

// add records key and returns its bit, which is zero for a key that is to be skipped.
func (seen *keySet) add(key []byte, wanted keySet) (keySet, error) {
	var bit keySet
	switch string(key) {
	case "id":
		bit = idKey
	case "start":
		bit = startKey
	case "steps":
		bit = stepsKey
	case "prompt":
		bit = promptKey
	case "answer":
		bit = answerKey
	case "text":
		bit = textKey
	case "state":
		bit = stateKey
	case "observed":
		bit = observedKey
	}
	if bit &= wanted; *seen&bit != 0 {
		return 0, repeatedKey(string(key))
	}
	*seen |= bit
	return bit, nil
}

// knownKeys calls visit for each wanted key of the next object, skips the others, and returns those that it met.
func (p *episodeParser) knownKeys(what string, wanted keySet, visit func(key keySet) error) (seen keySet, err error) {
	if !p.labels {
		wanted &^= stateKey | answerKey
	}
	err = p.object(what, func(name []byte) error {
		switch key, err := seen.add(name, wanted); {
		case err != nil:
			return err
		case key == 0:
			return p.skip()
		default:
			return visit(key)
		}
	})
	return seen, err
}

// parse returns, with an error, an episode that has only its id.
func (p *episodeParser) parse(data []byte) (Episode, error) {
	episode, err := p.episode(data)
	if err != nil {
		return Episode{ID: p.findID(data)}, explainSyntax(err)
	}
	return episode, nil
}

func (p *episodeParser) episode(data []byte) (e Episode, err error) {
	p.reset(data)
	seen, err := p.knownKeys("an episode", idKey|startKey|stepsKey|promptKey|answerKey, func(key keySet) (err error) {
		switch key {
		case idKey:
			e.ID, err = p.id()
		case startKey:
			e.Start, err = p.state("start")
		case stepsKey:
			e.Steps, err = p.stepList()
		case promptKey:
			e.Prompt, err = p.text(`"prompt"`)
		case answerKey:
			e.Answer, err = p.text(`"answer"`)
		}
		return err
	})
	switch {
	case err != nil:
		return e, err
	case len(bytes.Trim(data[p.InputOffset():], blanks)) > 0:
		return e, fmt.Errorf("broken JSON: more follows the episode after byte %d; give each episode a line of its own", p.InputOffset())
	case seen&(stepsKey|promptKey) == 0:
		return e, errors.New(`the episode has no "steps" and no "prompt"`)
	case len(e.Steps) > 0 && e.Prompt != "":
		return e, errors.New(`the episode has both "steps" and "prompt", which is ambiguous; keep one`)
	}
	return e, nil
}

// findID looks for the id of a bad episode, which may come after the fault.
func (p *episodeParser) findID(data []byte) (id json.RawMessage) {
	p.reset(data)
	_, _ = p.knownKeys("", idKey, func(keySet) (err error) { // the fault is known already
		id, err = p.id()
		return err
	})
	return id
}

func (p *episodeParser) id() (json.RawMessage, error) {
	raw, err := p.ReadValue()
	if err != nil || raw.Kind() == 'n' {
		return nil, err
	}
	if err := checkID(raw); err != nil {
		return nil, err
	}
	return bytes.Clone(raw), nil
}

func checkID(id json.RawMessage) error {
	if kind := id.Kind(); kind != '"' && kind != '0' {
		return fmt.Errorf(`"id" must be a string or a number, not %s`, kindName(kind))
	}
	return nil
}

func (p *episodeParser) text(what string) (string, error) {
	raw, err := p.ReadValue()
	if err != nil || raw.Kind() == 'n' {
		return "", err
	}
	if raw.Kind() != '"' {
		return "", wrongKind(what, raw.Kind(), '"')
	}
	return strings.TrimSpace(p.states.intern(unquote(raw))), nil
}

func (p *episodeParser) state(key string) (State, error) {
	raw, err := p.ReadValue()
	if err != nil {
		return nil, err
	}
	state, err := p.states.parse(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return state, nil
}

func (p *episodeParser) stepList() ([]Step, error) {
	if p.PeekKind() == 'n' {
		return nil, p.skip()
	}
	p.steps = p.steps[:0]
	defer func() { clear(p.steps) }()
	err := p.each('[', `"steps"`, func() error {
		if len(p.steps) == MaxSteps {
			return fmt.Errorf("too many steps: the limit is %d", MaxSteps)
		}
		step, err := p.step()
		if err != nil {
			return fmt.Errorf("step %d: %w", len(p.steps)+1, err)
		}
		p.steps = append(p.steps, step)
		return nil
	})
	if err != nil || len(p.steps) == 0 {
		return nil, err
	}
	return slices.Clone(p.steps), nil
}

func (p *episodeParser) step() (step Step, err error) {
	_, err = p.knownKeys("a step", textKey|stateKey|observedKey, func(key keySet) (err error) {
		switch key {
		case textKey:
			step.Text, err = p.text(`"text"`)
		case stateKey:
			step.State, err = p.state("state")
		case observedKey:
			step.Observed, err = p.state("observed")
		}
		return err
	})
	return step, err
}
