// Package phrasebook generates the clauses on which the maze's model is trained, each with its moves.
// The wording is in the .grammar files.
package phrasebook

import (
	"embed"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/envs/maze/wording"
)

//go:embed *.grammar
var files embed.FS

// Episodes yields count episodes of one step: a clause and its moves. A seed always gives the same ones.
func Episodes(count int, seed uint64) iter.Seq2[envs.Episode, error] {
	return func(yield func(envs.Episode, error) bool) {
		g, err := load()
		r := rand.New(rand.NewPCG(seed, 0))
		for made := 0; made < count && err == nil; {
			var words []string
			var meaning wording.Meaning
			words, meaning, err = interpret(g.roughen(r, g.expand(r, sequence{{rule: "clause"}}, nil)))
			if err != nil || len(words) == 0 || len(words) > wording.MaxWords {
				continue
			}
			made++
			step := envs.Step{Text: strings.Join(words, " "), State: meaning.State()}
			if !yield(envs.Episode{Steps: []envs.Step{step}, Line: made}, nil) {
				return
			}
		}
		if err != nil {
			yield(envs.Episode{}, err)
		}
	}
}

func load() (grammar, error) {
	g := grammar{}
	entries, err := files.ReadDir(".")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		text, err := files.ReadFile(entry.Name())
		if err == nil {
			err = g.parse(entry.Name(), string(text))
		}
		if err != nil {
			return nil, err
		}
	}
	return g, nil
}

// roughen sometimes adds idle words and drops articles, since people keep to no grammar.
func (g grammar) roughen(r *rand.Rand, fields []string) []string {
	for r.IntN(5) == 0 {
		fields = slices.Insert(fields, r.IntN(len(fields)+1), g.expand(r, sequence{{rule: "idle"}}, nil)...)
	}
	if r.IntN(25) == 0 {
		fields = slices.DeleteFunc(fields, func(field string) bool { return field == "the" })
	}
	return fields
}

func isSetting(field string) bool { return field[0] == '=' }

// interpret parts an expansion into its words and what its settings mean.
func interpret(fields []string) (words []string, m wording.Meaning, err error) {
	move := &m.Moves[0]
	for _, field := range fields {
		if !isSetting(field) {
			words = append(words, field)
			continue
		}
		switch value := field[1:]; value {
		case "1", "2":
			move = &m.Moves[value[0]-'1']
		case "later", "earlier":
			m.Order = wording.Order(value)
		case "go", "turn", "face", "stop", "push", "retrace", "lap", "repeat", "spare":
			move.Act = maze.Act(value)
		case "north", "east", "south", "west", "up", "down", "left", "right", "own-left", "own-right", "forward", "back",
			"aside", "north-east", "north-west", "south-east", "south-west", "clockwise", "anticlockwise":
			move.Direction = maze.Direction(value)
		case "end", "obstacle", "wall", "clear", "gap", "side", "middle", "pit", "block", "bridge", "across", "goal", "start",
			"region", "x", "y", "point":
			move.Until = maze.Landmark(value)
		case "quarter", "third", "half", "most", "little", "short", "beyond", "level", "metres", "regions", "times":
			move.Extent = maze.Extent(value)
		default:
			return nil, m, fmt.Errorf("the grammar sets the unknown value %q", value)
		}
	}
	return words, m, nil
}

func modify(r *rand.Rand, fields []string, modifier string) []string {
	switch first := slices.IndexFunc(fields, func(field string) bool { return !isSetting(field) }); {
	case modifier == "mute":
		return slices.DeleteFunc(fields, isSetting)
	case modifier == "blur":
		for i, field := range fields {
			if !isSetting(field) && r.IntN(6) == 0 {
				fields[i] = wording.Blank
			}
		}
	case first >= 0 && fields[first] != wording.Blank:
		fields[first] = inflect(fields[first], modifier)
	}
	return fields
}

// inflect adds "ing" or "s" to a verb of the grammar.
func inflect(verb, ending string) string {
	last := verb[len(verb)-1:]
	doubles := []string{"run", "step", "stop", "jog", "drop", "get", "set", "hop", "nip", "pop", "trot", "spin", "tip", "put", "cut", "zip", "begin", "let", "plug", "skip", "hug", "travel"}
	switch {
	case ending == "s" && (last == "s" || last == "h" || last == "o"):
		return verb + "es"
	case ending == "s" && strings.HasSuffix(verb, "ry"):
		return verb[:len(verb)-1] + "ies"
	case ending == "ing" && last == "e" && verb != "be":
		return verb[:len(verb)-1] + ending
	case ending == "ing" && slices.Contains(doubles, verb):
		return verb + last + ending
	}
	return verb + ending
}
