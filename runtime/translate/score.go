package translate

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reseed/reseed/envs/maze"
)

// A Case is an instruction with the readings that count as right.
type Case struct {
	ID json.RawMessage `json:"id"`
	// World names the world that it is for. Without it, it is for any.
	World    string         `json:"world"`
	Prompt   string         `json:"prompt"`
	Readings []maze.Reading `json:"readings"`
}

// ReadCases reads one Case a line. Errors call the input name.
func ReadCases(r io.Reader, name string) (cases []Case, err error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, 1<<20)
	number := 1
	for ; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		c := Case{ID: fmt.Append(nil, number)}
		if err := json.Unmarshal(lines.Bytes(), &c); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
		if c.Prompt == "" || len(c.Readings) == 0 {
			return nil, fmt.Errorf(`%s:%d: a case needs a "prompt" and "readings", such as ["E 16..20, N 16..20"]`, name, number)
		}
		cases = append(cases, c)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, number, err)
	}
	return cases, nil
}

// A Score is one case's result over its runs.
type Score struct {
	ID json.RawMessage `json:"id"`
	// GLEU is the mean, and Deviation the standard deviation.
	GLEU      float64 `json:"gleu"`
	Deviation float64 `json:"deviation"`
	// Before and After are the means of SplitGLEU, if a reference passes the block's region.
	Before *float64 `json:"before,omitempty"`
	After  *float64 `json:"after,omitempty"`
	Runs   int      `json:"runs"`
	// Refused counts the runs that gave no route. They score 0.
	Refused int `json:"refused"`
}

// Scoring says how cases are scored. Its zero value makes one run at a time, once.
type Scoring struct {
	Runs    int // the paper's K
	Workers int // translations under way at once
}

// Score is the paper's Algorithm 1 on one partition: each case that is for the map's world gets the mean over
// its runs of the G-BLEU against its best reference. A run that fails for want of a reply ends the call.
func (s Scoring) Score(ctx context.Context, t Translator, m *maze.Map, cases []Case) ([]Score, error) {
	cases = slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return c.World != "" && c.World != m.World.Name })
	references := make([][][]int, len(cases))
	for i, c := range cases {
		var err error
		if references[i], err = m.References(c.Readings...); err != nil {
			return nil, fmt.Errorf("case %s: %w", c.ID, err)
		}
	}
	runs := max(1, s.Runs)
	answers := make([][]int, len(cases)*runs)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(max(1, s.Workers))
	for i := 0; i < len(answers) && running.Err() == nil; i++ {
		group.Go(func() error {
			// With ctx, so that requests under way finish and are cached when another fails.
			route, err := t.Translate(ctx, m, cases[i/runs].Prompt, i%runs)
			if err == nil {
				answers[i] = route.Regions
			} else if !Refused(err) {
				return fmt.Errorf("case %s: %w", cases[i/runs].ID, err)
			}
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), context.Cause(ctx)); err != nil {
		return nil, err
	}
	scores := make([]Score, len(cases))
	for i, c := range cases {
		scores[i] = summarise(answers[i*runs:][:runs], references[i], m.BlockRegion())
		scores[i].ID = c.ID
	}
	return scores, nil
}

func summarise(answers, references [][]int, blockRegion int) Score {
	score, runs := Score{Runs: len(answers)}, float64(len(answers))
	var sum, squares, before, after float64
	for _, answer := range answers {
		if answer == nil {
			score.Refused++
		}
		whole := GLEU(answer, references)
		first, second := SplitGLEU(answer, references, blockRegion)
		sum, squares, before, after = sum+whole, squares+whole*whole, before+first, after+second
	}
	score.GLEU = sum / runs
	score.Deviation = math.Sqrt(max(0, squares/runs-score.GLEU*score.GLEU))
	if slices.ContainsFunc(references, func(r []int) bool { return slices.Contains(r, blockRegion) }) {
		score.Before, score.After = new(before/runs), new(after/runs)
	}
	return score
}

// Mean returns the mean G-BLEU of some scores, or NaN of none.
func Mean(scores []Score) float64 {
	sum := 0.0
	for _, score := range scores {
		sum += score.GLEU
	}
	return sum / float64(len(scores))
}
