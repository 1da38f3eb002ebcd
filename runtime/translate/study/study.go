// Package study holds the three experiments of section 5 of Ma, Nguyen and Xu (2025). All their instructions
// describe one route in each world, so they test how well a translator copes with wording and with finer
// regions, not whether it can tell routes apart.
package study

import (
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/runtime/translate"
)

//go:embed instructions.tsv
var instructions string

// Levels names the partitions of a world, from coarse to fine.
var Levels = []string{"I", "II", "III", "IV"}

// A Partition is one level of one world.
type Partition struct {
	Level string
	Map   *maze.Map
}

// Partitions reads ant-maze-I.csv to ant-fall-IV.csv from a folder. With a nil folder it gives the demos.
func Partitions(folder fs.FS) (partitions []Partition, err error) {
	for _, world := range maze.Worlds {
		for i, level := range Levels {
			var m *maze.Map
			if folder == nil {
				m, err = maze.Demo(world, maze.Demos[i])
			} else {
				m, err = readPartition(folder, world, world+"-"+level+".csv")
			}
			if err != nil {
				return nil, err
			}
			partitions = append(partitions, Partition{level, m})
		}
	}
	return partitions, nil
}

func readPartition(folder fs.FS, world, name string) (*maze.Map, error) {
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return maze.ReadPartition(maze.Builtin(world), file, name)
}

// A Row is one instruction's score on one partition.
type Row struct {
	Experiment string `json:"experiment"`
	World      string `json:"world"`
	Partition  string `json:"partition"`
	// Set is "fixed" (section 5.1), "table" (rows 1 to 5 of Table 2), "extra" (stand-ins for the other six),
	// or the level for which a participant's stand-in was written.
	Set          string `json:"set"`
	ModelWritten bool   `json:"model_written"`
	translate.Score
}

// A Study runs experiments with one translator, on all partitions or on a shard of them.
// The paper makes 4 runs for Table 1 and 10 elsewhere.
type Study struct {
	Translator translate.Translator
	Scoring    translate.Scoring
	Partitions []Partition
}

// Granularity is section 5.1: the same instructions on every partition. The set "fixed" gives Table 1, and the
// other two give Figure 2.
func (s Study) Granularity(ctx context.Context) ([]Row, error) {
	return s.run(ctx, "granularity", func(string) []string { return []string{"fixed", "table", "extra"} })
}

// Variability is section 5.2 and Figure 3: on each partition, the 11 wordings that were written for it.
func (s Study) Variability(ctx context.Context) ([]Row, error) {
	return s.run(ctx, "variability", func(level string) []string { return []string{level} })
}

// Mismatch is section 5.3: the wordings for I (Figure 4) and for IV (Figure 5) on every partition.
func (s Study) Mismatch(ctx context.Context) ([]Row, error) {
	return s.run(ctx, "mismatch", func(string) []string { return []string{"I", "IV"} })
}

func (s Study) run(ctx context.Context, experiment string, sets func(level string) []string) (rows []Row, err error) {
	for _, p := range s.Partitions {
		world := p.Map.World.Name
		for _, set := range sets(p.Level) {
			scores, err := s.Scoring.Score(ctx, s.Translator, p.Map, Cases(world, set))
			if err != nil {
				return nil, fmt.Errorf("%s on %s %s: %w", experiment, world, p.Level, err)
			}
			for _, score := range scores {
				rows = append(rows, Row{experiment, world, p.Level, set, set != "fixed" && set != "table", score})
			}
		}
	}
	return rows, nil
}

// Cases returns one set of a world's instructions.
func Cases(world, set string) (cases []translate.Case) {
	for line := range strings.Lines(instructions) {
		if rest, found := strings.CutPrefix(line, world+"\t"+set+"\t"); found {
			id, prompt, _ := strings.Cut(strings.TrimSpace(rest), "\t")
			cases = append(cases, translate.Case{
				ID: []byte(strconv.Quote(id)), World: world, Prompt: prompt, Readings: []maze.Reading{maze.StandardReading(world)},
			})
		}
	}
	return cases
}

// PaperModels names the LLMs of the paper's Table 1.
var PaperModels = []string{"GPT o3-mini", "Claude 3.7", "DeepSeek-r1", "Grok"}

// PaperScore returns an entry of Table 1. The paper's references are unpublished, so it compares with a Row
// only roughly.
func PaperScore(model, world, level string) (score float64, found bool) {
	table := [4][2][4]float64{
		{{1, 1, 1, 0.87}, {1, 0.80, 0.73, 0.86}},
		{{1, 1, 0.73, 0.34}, {1, 0.50, 0.62, 0.77}},
		{{1, 0.9, 0.53, 0.65}, {1, 0.66, 0.74, 1}},
		{{1, 1, 1, 0.89}, {1, 0.66, 0.74, 1}},
	}
	i, j, k := slices.Index(PaperModels, model), slices.Index(maze.Worlds, world), slices.Index(Levels, level)
	if min(i, j, k) < 0 {
		return 0, false
	}
	return table[i][j][k], true
}
