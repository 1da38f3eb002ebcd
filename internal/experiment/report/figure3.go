package report

import (
	"errors"
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/layout"
)

// The paper's orange and green, in shades that stay apart for colour-blind readers.
var (
	orange = color.RGBA{R: 230, G: 120, A: 255}
	green  = color.RGBA{G: 130, B: 110, A: 255}
)

var curves = []struct {
	arch layout.Arch
	pen  pen
}{{layout.TextOnly, newPen(orange, draw.BoxGlyph{})}, {layout.TwoPass, newPen(green, draw.CircleGlyph{})}}

// figure3 makes a picture for each budget, with two panels for each world.
func (t *table) figure3() (pictures []*picture, err error) {
	for i, rows := range groupBy(t.finished(), (*row).setting) {
		p := t.newPicture(i, rows[0].setting())
		for _, rows := range groupBy(rows, func(r *row) string { return r.run.World }) {
			panels, err := t.worldPanels(rows)
			if err != nil {
				return nil, err
			}
			p.panels = append(p.panels, panels)
		}
		for _, c := range curves {
			p.addLegend(string(c.arch), c.pen)
			p.addLegend("  at 1-5 actions (left)", c.pen.dashed())
			p.addLegend("  in the paper", c.pen.published())
		}
		pictures = append(pictures, p)
	}
	return pictures, nil
}

// setting is what the rows of one picture have in common.
func (r *row) setting() string {
	return fmt.Sprintf("Backbone %s, %s, %d tests of each length", r.run.Train.Backbone, r.schedule(), r.run.Tests)
}

// worldPanels plots accuracy against the training set's size, and against length for the largest set.
func (t *table) worldPanels(rows []*row) ([]*plot.Plot, error) {
	const accuracy = "exact match, %"
	var sizes, lengths plot.ConstantTicks
	for power := 10; power <= 18; power += 2 {
		sizes = append(sizes, plot.Tick{Value: float64(power), Label: powerOfTwo(1 << power)})
	}
	for actions := 1; actions <= worlds.TestMaxActions; actions++ {
		lengths = append(lengths, plot.Tick{Value: float64(actions), Label: fmt.Sprint(actions)})
	}
	largest, world := 0, rows[0].run.World
	for _, r := range rows {
		largest = max(largest, r.run.Train.Episodes)
	}
	bySize := newPanel(worldTitles[world]+", 6-10 actions", "training episodes", accuracy, 100, sizes)
	byLength := newPanel(fmt.Sprintf("%s, %s episodes", worldTitles[world], powerOfTwo(largest)), "actions (training has up to 5)", accuracy, 100, lengths)

	var errs []error
	for _, c := range curves {
		var short, long, each, paper series
		for _, r := range rows {
			if r.run.Train.Arch != string(c.arch) {
				continue
			}
			power := math.Log2(float64(r.run.Train.Episodes))
			r.addTo(&short, power, shortAnswers)
			r.addTo(&long, power, longAnswers)
			for actions := 1; actions <= worlds.TestMaxActions && r.run.Train.Episodes == largest; actions++ {
				r.addTo(&each, float64(actions), answersAt(actions))
			}
		}
		for _, listed := range t.Rows {
			if figure, exists := listed.Published(world); exists && listed.Arch() == c.arch {
				paper.add(sizes[len(sizes)-1].Value, figure)
			}
		}
		errs = append(errs, c.pen.dashed().plot(bySize, short), c.pen.plot(bySize, long), c.pen.published().plot(bySize, paper), c.pen.plot(byLength, each))
	}
	return []*plot.Plot{bySize, byLength}, errors.Join(errs...)
}

func (r *row) addTo(s *series, x float64, m measure) {
	if figure, seeds := r.overSeeds(m); seeds > 0 {
		s.add(x, figure)
	}
}

func (p pen) dashed() pen {
	p.line.Dashes, p.line.Width, p.glyph.Radius = []vg.Length{4, 3}, 1, 2
	return p
}

func (p pen) published() pen {
	p.line.Width, p.glyph.Radius, p.glyph.Shape = 0, 6, draw.TriangleGlyph{}
	return p
}

// groupBy keeps the order of first appearance.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	places := map[string]int{}
	for _, item := range items {
		place, seen := places[key(item)]
		if !seen {
			place, groups = len(groups), append(groups, nil)
			places[key(item)] = place
		}
		groups[place] = append(groups[place], item)
	}
	return groups
}
