package experiment

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/reseed/reseed/envs"
)

// A Shard is every Nth item, from the Ith, counting from 1. The zero Shard is all of them. It is a pflag.Value.
type Shard struct {
	I int `json:"index"`
	N int `json:"of"`
}

// Set reads "I/N".
func (s *Shard) Set(text string) error {
	index, count, _ := strings.Cut(text, "/")
	i, indexErr := strconv.Atoi(strings.TrimSpace(index))
	n, countErr := strconv.Atoi(strings.TrimSpace(count))
	if indexErr != nil || countErr != nil || i < 1 || i > n {
		return errors.New("give I/N with I from 1 to N, such as 1/4")
	}
	*s = Shard{i, n}
	return nil
}

func (s Shard) String() string {
	if s.N == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.I, s.N)
}

// Type names the value in a command's help.
func (Shard) Type() string { return "I/N" }

func (s Shard) has(index int) bool { return s.N == 0 || index%s.N == s.I-1 }

// Runs returns the shard's part of the runs.
func (s Shard) Runs(all []Run) (runs []Run) {
	for i, run := range all {
		if s.has(i) {
			runs = append(runs, run)
		}
	}
	return runs
}

// Episodes yields the shard's part of the episodes, and every error.
func (s Shard) Episodes(all iter.Seq2[envs.Episode, error]) iter.Seq2[envs.Episode, error] {
	return filter(all, s.has)
}

func filter(all iter.Seq2[envs.Episode, error], keep func(index int) bool) iter.Seq2[envs.Episode, error] {
	return func(yield func(envs.Episode, error) bool) {
		index := 0
		for episode, err := range all {
			if (err != nil || keep(index)) && !yield(episode, err) {
				return
			}
			index++
		}
	}
}
