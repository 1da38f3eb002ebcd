// Package incontext scores an LLM that is shown a few solved episodes: the baseline of the ReSEED paper's Table 4.
package incontext

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/llm"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/evaluate"
)

// ExampleCount is the number of solved episodes in the prompt.
const ExampleCount = 10

const instructions = "Each message is a story: how a small world begins, and what is then done in it. Reply with how the story ends, " +
	"and nothing else. Word it just as in your earlier replies, since it is compared letter for letter."

var errCut = errors.New("the reply reached the limit on tokens")

// A Baseline is an LLM and its examples.
type Baseline struct {
	client *llm.Client
	solved [][2]string
}

// New takes the first ExampleCount of the examples.
func New(client *llm.Client, examples iter.Seq2[envs.Episode, error]) (*Baseline, error) {
	var solved [][2]string
	for example, err := range examples {
		if err != nil {
			return nil, err
		}
		question, err := ask(example)
		if err != nil {
			return nil, fmt.Errorf("the example on %w", err)
		}
		if solved = append(solved, [2]string{question, oneLine(example.Answer)}); len(solved) == ExampleCount {
			break
		}
	}
	if solved == nil {
		return nil, errors.New("there are no examples to show the LLM")
	}
	return &Baseline{client, solved}, nil
}

// Solved returns the examples as the turns of the chat.
func (b *Baseline) Solved() [][2]string { return b.solved }

// ask words an episode as a question. It reads the answer only to see that there is one.
func ask(episode envs.Episode) (string, error) {
	texts, perceived := []string{episode.Prompt}, episode.Start != nil
	for _, step := range episode.Steps {
		texts, perceived = append(texts, step.Text), perceived || step.Observed != nil
	}
	switch {
	case perceived:
		return "", fmt.Errorf(`line %d has "start" or "observed", and the LLM reads only text`, episode.Line)
	case episode.Answer == "":
		return "", fmt.Errorf(`line %d has no "answer", which is all that the LLM gives`, episode.Line)
	}
	return oneLine(strings.Join(texts, " ")), nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Score asks for every episode's answer. A request that gets no reply ends it with an error, and no score.
func (b *Baseline) Score(ctx context.Context, episodes iter.Seq2[envs.Episode, error]) (*evaluate.Tally, error) {
	began := time.Now()
	model, err := b.client.Model(ctx)
	if err != nil {
		return nil, err
	}
	tally := evaluate.NewTally(false, true)
	tally.NoConfidence, tally.LLM = true, model

	// A failure starts no more requests, but lets those under way reach the cache: they are paid for.
	group, starting := errgroup.WithContext(ctx)
	group.SetLimit(b.client.Concurrency())
	var scoring sync.Mutex
	for episode, err := range episodes {
		question := ""
		if err == nil {
			question, err = ask(episode)
		}
		if err != nil || starting.Err() != nil {
			return nil, cmp.Or(group.Wait(), err, context.Cause(ctx))
		}
		group.Go(func() error {
			if starting.Err() != nil {
				return context.Cause(starting)
			}
			reply, err := b.client.Complete(ctx, llm.Request{System: instructions, Solved: b.solved, Prompt: question})
			if err != nil {
				return err
			}
			scoring.Lock()
			defer scoring.Unlock()
			tally.Add(outcome(episode, reply))
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	tally.Seconds = time.Since(began).Seconds()
	return tally, nil
}

// outcome forgives a reply for its spacing, and nothing else.
func outcome(episode envs.Episode, reply llm.Reply) runtime.Outcome {
	episode.Answer = oneLine(episode.Answer)
	o := runtime.Outcome{Episode: episode}
	if o.Result.Answer = oneLine(reply.Text); reply.Cut {
		o.Err = errCut
	}
	return o
}
