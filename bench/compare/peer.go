package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/run"
)

// A peer is a process of bench/peers. Between its laps it is stopped, with its children, so no thread can spin.
type peer struct {
	*bundle.Parts
	contest
	process  *exec.Cmd
	requests *json.Encoder
	replies  *json.Decoder
}

type object = map[string]any

func (c *config) parts(s *side) (*bundle.Parts, error) {
	checkpoint, err := run.Load(filepath.Dir(c.checkpoint(s)))
	if err != nil {
		return nil, err
	}
	if network := checkpoint.Card.Network; network.History > 0 || network.Implicit || network.Head == nil {
		return nil, errors.New("the peers run no model with a history, implicit latents or the paper's preset")
	}
	return bundle.Assemble(checkpoint.Card, checkpoint.Files)
}

func openPeer(ctx context.Context, c *config, k contest, s *side) (_ runner, err error) {
	k.batch = cmp.Or(s.batch, k.batch)
	p := &peer{contest: k, process: exec.Command(c.python, "-m", "peers")}
	if p.Parts, err = c.parts(s); err != nil {
		return nil, err
	}
	setup := p.setup(c, s)
	if setup["scratch"], err = os.MkdirTemp(c.scratch, "peer"); err != nil {
		return nil, err
	}
	p.process.Env = append(os.Environ(), "PYTHONPATH="+c.peers, "HF_HUB_OFFLINE=1", "ORT_DISABLE_TELEMETRY=1", fmt.Sprint("OMP_NUM_THREADS=", k.threads))
	p.process.Stderr, p.process.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	in, inErr := p.process.StdinPipe()
	out, outErr := p.process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := p.process.Start(); err != nil {
		return nil, err
	}
	p.requests, p.replies = json.NewEncoder(in), json.NewDecoder(out)
	var hello struct{ Version string }
	if err := p.ask(ctx, setup, &hello); err != nil {
		p.close()
		return nil, err
	}
	c.versions[hello.Version] = true
	return p, nil
}

// setup is the fields of Model in bench/peers/model.py.
func (p *peer) setup(c *config, s *side) object {
	l := p.Layout
	slots, cells, forced := make([]int32, l.StateRows), make([][]int, len(l.Groups)), [][3]int32{}
	for entity := range slots {
		slots[entity] = l.Slot(entity)
	}
	for g, group := range l.Groups {
		for _, column := range group.Columns {
			cells[g] = append(cells[g], group.Row*l.Columns+column)
		}
	}
	for _, phrase := range p.Card.Phrases {
		if phrase.Forced {
			forced = append(forced, [3]int32{phrase.After[0], phrase.After[1], phrase.Next})
		}
	}
	return object{
		"peer": s.peer, "variant": s.variant, "threads": p.threads, "device": c.device,
		"checkpoint": c.checkpoint(s), "graph": filepath.Join(c.bundle(s), bundle.GraphFile),
		"architecture": l.Arch, "width": l.Width, "layers": l.Layers, "heads": l.Heads, "positions": l.Positions,
		"pretrained": l.Pretrained, "answer_limit": l.AnswerLimit, "head": l.Head, "mark": l.Mark(), "refed": l.Refed(),
		"edge": l.Edge(), "slots": slots, "refed_width": l.RefedWidth(), "first_state": l.FirstState,
		"columns": l.Columns, "field_of": l.FieldOf, "cells": cells, "forced": forced,
	}
}

// signal can fail only if the peer has ended, which its pipes then show.
func (p *peer) signal(s syscall.Signal) { _ = syscall.Kill(-p.process.Process.Pid, s) }

func (p *peer) close() {
	p.signal(syscall.SIGKILL)
	_ = p.process.Wait() // it was killed
}

func (p *peer) ask(ctx context.Context, request, reply any) error {
	defer context.AfterFunc(ctx, func() { p.signal(syscall.SIGKILL) })()
	p.signal(syscall.SIGCONT)
	defer p.signal(syscall.SIGSTOP)
	err := p.requests.Encode(request)
	if err == nil {
		err = p.replies.Decode(reply)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("the peer gave no reply: %w", err), ctx.Err())
	}
	return nil
}

// encode gives an episode's tokens and, only for training, its labels.
func (p *peer) encode(episode envs.Episode) (object, error) {
	var steps, states [][]int32
	for _, step := range episode.Steps {
		tokens, known := p.Tokens(p.Card.Text.Canonical(step.Text))
		if !known {
			return nil, fmt.Errorf("the model cannot read %q", step.Text)
		}
		steps, states = append(steps, tokens), append(states, p.Layout.Codec.EncodeLabel(step.State))
	}
	if !p.training {
		return object{"steps": steps}, nil
	}
	answer := p.Tokenizer.EncodeAnswer(episode.Answer)
	known := p.Layout.Rows(answer)
	decisions, fits := p.Phrases.Decisions(answer)
	if !known || !fits {
		return nil, fmt.Errorf("the model cannot write %q", episode.Answer)
	}
	return object{"steps": steps, "states": states, "decisions": decisions}, nil
}

func (p *peer) lap(ctx context.Context, episodes []envs.Episode) (l lap, err error) {
	encoded := make([]object, len(episodes))
	for i, episode := range episodes {
		if encoded[i], err = p.encode(episode); err != nil {
			return l, err
		}
	}
	var reply struct {
		Seconds float64
		Results []struct{ Answer, State []int32 }
	}
	if err := p.ask(ctx, object{"episodes": encoded, "batch": p.batch}, &reply); err != nil {
		return l, err
	}
	if p.training {
		return lap{seconds: reply.Seconds / lapSteps}, nil
	}
	for _, result := range reply.Results {
		answer, state := unfinished, envs.State(nil)
		if p.Phrases.Ended(result.Answer) {
			answer = p.Say(result.Answer[:len(result.Answer)-1])
		}
		if result.State != nil {
			state = p.Layout.Codec.Decode(result.State)
		}
		l.answers = append(l.answers, describe(answer, state))
	}
	l.seconds = reply.Seconds / float64(len(episodes))
	return l, nil
}
