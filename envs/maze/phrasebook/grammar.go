package phrasebook

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// A grammar maps a rule's name to its alternatives. In its text, "name:" begins a rule, and each indented line
// below is an alternative, with an optional weight "3*". A line is made of
//
//	word        itself
//	(a | b c)   one of them, evenly; they may be empty, and nest
//	[a]         a, half the time
//	{rule}      an alternative of that rule; {rule+ing} and {rule+s} inflect its first word,
//	            {rule+mute} drops its meaning, and {rule+blur} blanks some of its words
//	=value      sets the field of the present move that has this value; =1 and =2 choose the move
//
// A line that begins with // is a comment.
type grammar map[string]choice

type choice struct {
	options []sequence
	weights []float64 // running totals
}

type sequence []item

// An item is a word or a setting, a call of a rule, or a choice.
type item struct {
	text      string
	rule      string
	modifiers []string
	choice    choice
}

func (c *choice) add(option sequence, weight float64) {
	if len(c.weights) > 0 {
		weight += c.weights[len(c.weights)-1]
	}
	c.options, c.weights = append(c.options, option), append(c.weights, weight)
}

func (c choice) draw(r *rand.Rand) sequence {
	drawn := r.Float64() * c.weights[len(c.weights)-1]
	for i, weight := range c.weights {
		if drawn < weight {
			return c.options[i]
		}
	}
	return nil
}

func (g grammar) parse(name, text string) error {
	spacer := strings.NewReplacer("(", " ( ", ")", " ) ", "[", " ( | ( ", "]", " ) ) ", "|", " | ")
	rule := ""
	for i, line := range strings.Split(text, "\n") {
		fields := strings.Fields(spacer.Replace(line))
		switch {
		case len(fields) == 0 || fields[0] == "//":
			continue
		case line[0] != ' ':
			rule = strings.TrimSuffix(fields[0], ":")
			if _, taken := g[rule]; taken {
				return fmt.Errorf("%s:%d: a second rule %s", name, i+1, rule)
			}
			continue
		}
		weight := 1.0
		if number, weighted := strings.CutSuffix(fields[0], "*"); weighted {
			weight, _ = strconv.ParseFloat(number, 64)
			fields = fields[1:]
		}
		option, rest, ok := parseSequence(fields)
		if !ok || len(rest) > 0 || !(weight > 0) {
			return fmt.Errorf("%s:%d: the brackets do not match, or the weight is not positive", name, i+1)
		}
		alternatives := g[rule]
		alternatives.add(option, weight)
		g[rule] = alternatives
	}
	return nil
}

// parseSequence reads up to a bar or a closing bracket.
func parseSequence(fields []string) (s sequence, rest []string, ok bool) {
	for len(fields) > 0 && fields[0] != "|" && fields[0] != ")" {
		var next item
		switch field := fields[0]; {
		case field == "(":
			for fields[0] != ")" {
				var option sequence
				if option, fields, ok = parseSequence(fields[1:]); !ok || len(fields) == 0 {
					return nil, nil, false
				}
				next.choice.add(option, 1)
			}
		case field[0] == '{':
			parts := strings.Split(strings.Trim(field, "{}"), "+")
			next.rule, next.modifiers = parts[0], parts[1:]
		default:
			next.text = field
		}
		s, fields = append(s, next), fields[1:]
	}
	return s, fields, true
}

// expand appends words and settings.
func (g grammar) expand(r *rand.Rand, s sequence, out []string) []string {
	for _, next := range s {
		switch {
		case next.text != "":
			out = append(out, next.text)
		case next.rule == "":
			out = g.expand(r, next.choice.draw(r), out)
		default:
			part := g.expand(r, g[next.rule].draw(r), nil)
			for _, modifier := range next.modifiers {
				part = modify(r, part, modifier)
			}
			out = append(out, part...)
		}
	}
	return out
}
