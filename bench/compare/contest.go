package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	goruntime "runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/reseed/reseed/bench/internal/harness"
	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/cubes"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/run"
)

// A contest is some sides that take turns at the same episodes.
type contest struct {
	episodes, batch, threads int
	fewestActions            int
	training                 bool
	rows                     []row
}

// A row compares two sides of a contest.
type row struct {
	name, work   string
	ours, theirs *side
	target       float64
	answers      agreement
}

// An agreement says what two sides' answers must have in common.
type agreement int

const (
	identical agreement = iota
	counted             // one side rounds, so a close call may go either way
	nearly              // the same, for at most one answer in 200
	unrelated
)

// A side is one way to do a contest's work.
type side struct {
	title string
	// run and bundle name its model. With neither it is the shipped one.
	run, bundle   string
	peer, variant string
	// episodes replaces the contest's number, for a side that would be done too soon.
	episodes int
	// batch replaces the contest's size for a peer.
	batch int
	open  func(ctx context.Context, c *config, k contest, s *side) (runner, error)
}

// A runner uses no CPU between its laps.
type runner interface {
	lap(ctx context.Context, episodes []envs.Episode) (lap, error)
	close()
}

// A lap is one side's turn in a round.
type lap struct {
	// seconds is the mean for an episode or a training step.
	seconds float64
	answers []string
}

func (c *config) checkpoint(s *side) string { return filepath.Join(c.runs, s.run, run.CheckpointFile) }

func (c *config) bundle(s *side) string { return filepath.Join(c.bundles, s.run+"."+s.bundle) }

func (k contest) sides() (sides []*side) {
	for _, r := range k.rows {
		for _, s := range []*side{r.ours, r.theirs} {
			if !slices.Contains(sides, s) {
				sides = append(sides, s)
			}
		}
	}
	return sides
}

// deal returns a round's episodes. Each round has its own, so that nothing is timed on an episode it has seen.
func (k contest) deal(count, round int) (episodes []envs.Episode, err error) {
	source := worlds.Generate(cubes.World{}, count, cmp.Or(k.fewestActions, worlds.TestMinActions), worlds.TestMaxActions, uint64(round))
	if k.training {
		source = worlds.Training(cubes.World{}, worlds.Even, count, uint64(round))
	}
	for episode, err := range source {
		if err != nil {
			return nil, err
		}
		episodes = append(episodes, episode)
	}
	return episodes, nil
}

// race warms every side up in a round that does not count. Each later round begins with another side.
func (c *config) race(ctx context.Context, k contest) (map[*side][]lap, error) {
	defer debug.FreeOSMemory()
	defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(k.threads))
	sides, runners, laps := k.sides(), map[*side]runner{}, map[*side][]lap{}
	blame := func(s *side, err error) error {
		return fmt.Errorf("%s, %s: %w", k.rows[0].name, cmp.Or(s.title, "ours"), err)
	}
	for _, s := range sides {
		r, err := s.open(ctx, c, k, s)
		if err != nil {
			return nil, blame(s, err)
		}
		defer r.close()
		runners[s] = r
	}
	for round := range 1 + c.rounds {
		for turn := range sides {
			s := sides[(round+turn)%len(sides)]
			episodes, err := k.deal(cmp.Or(s.episodes, k.episodes), round)
			if err != nil {
				return nil, err
			}
			goruntime.GC() // of the harness's own garbage
			l, err := runners[s].lap(ctx, episodes)
			if err != nil {
				return nil, blame(s, err)
			}
			if round > 0 {
				laps[s] = append(laps[s], l)
			}
		}
	}
	return laps, nil
}

// judge returns the row's cells, and an error if answers that must be identical are not.
func (r row) judge(k contest, ours, theirs []lap) (cells []string, err error) {
	var ourMS, theirMS, ratios []float64
	same, all, endless := 0, 0, 0
	for round, our := range ours {
		their := theirs[round]
		ourMS, theirMS, ratios = append(ourMS, 1e3*our.seconds), append(theirMS, 1e3*their.seconds), append(ratios, their.seconds/our.seconds)
		for i := 0; r.answers != unrelated && i < len(our.answers); i++ {
			if strings.HasPrefix(our.answers[i], unfinished) || strings.HasPrefix(their.answers[i], unfinished) {
				endless++
			}
			if all++; our.answers[i] == their.answers[i] {
				same++
			} else if r.answers == identical {
				err = fmt.Errorf("%s: the answers differ in round %d, episode %d:\n  ours:   %s\n  theirs: %s", r.name, round+1, i+1, our.answers[i], their.answers[i])
			}
		}
	}
	if r.answers == nearly && 200*(all-same) > all {
		err = fmt.Errorf("%s: %d of %d answers differ, which is over 0.5%%", r.name, all-same, all)
	}
	agreed := "–"
	if all > 0 {
		agreed = fmt.Sprintf("%d of %d", same, all)
	}
	if endless > 0 { // these take longer, and distort the ratio
		agreed += fmt.Sprintf("; %d ran to the limit", endless)
	}
	return []string{
		r.name, r.work, strconv.Itoa(k.threads), r.theirs.title, harness.Number(harness.Median(ourMS)), harness.Number(harness.Median(theirMS)),
		harness.Spread(ratios, "×"), fmt.Sprint(r.target, "×"), harness.Verdict(err == nil && harness.Median(ratios) >= r.target), agreed,
	}, err
}
