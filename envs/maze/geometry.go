// Package maze holds Ant Maze, Ant Fall and users' own maps, the partitions into regions that a STAR agent
// learns on them, and a walker that turns moves into a route through those regions.
//
// Lengths are in metres. x runs east (right) and y north (up).
package maze

import (
	"encoding/json"
	"errors"
	"fmt"
)

// A Point is x, y.
type Point [2]float64

// A Box is x0, y0, x1, y1. It is closed: its edges belong to it.
type Box [4]float64

func (p Point) String() string { return fmt.Sprintf("(%.6g, %.6g)", p[0], p[1]) }

// UnmarshalJSON insists on two numbers, where an array would be padded or cut.
func (p *Point) UnmarshalJSON(data []byte) error {
	return unmarshalNumbers(data, p[:], "a point is [x, y]")
}

// UnmarshalJSON insists on four numbers, where an array would be padded or cut.
func (b *Box) UnmarshalJSON(data []byte) error {
	return unmarshalNumbers(data, b[:], "a box is [x0, y0, x1, y1]")
}

func unmarshalNumbers(data []byte, into []float64, form string) error {
	var numbers []float64
	if json.Unmarshal(data, &numbers) != nil || len(numbers) != len(into) {
		return errors.New(form)
	}
	copy(into, numbers)
	return nil
}

// Holds reports whether p is in b or on its edge.
func (b Box) Holds(p Point) bool { return b[0] <= p[0] && p[0] <= b[2] && b[1] <= p[1] && p[1] <= b[3] }

// Centre returns the middle of b.
func (b Box) Centre() Point { return Point{(b[0] + b[2]) / 2, (b[1] + b[3]) / 2} }

func (b Box) hasArea() bool { return b[0] < b[2] && b[1] < b[3] }

func (b Box) contains(c Box) bool { return b.Holds(Point{c[0], c[1]}) && b.Holds(Point{c[2], c[3]}) }

func (b Box) intersect(c Box) Box {
	return Box{max(b[0], c[0]), max(b[1], c[1]), min(b[2], c[2]), min(b[3], c[3])}
}

func (b Box) union(c Box) Box {
	return Box{min(b[0], c[0]), min(b[1], c[1]), max(b[2], c[2]), max(b[3], c[3])}
}

// A heading is a compass direction. They run anticlockwise.
type heading int8

const (
	nowhere heading = iota
	east
	north
	west
	south
)

var compass = [4]heading{east, north, west, south}

func (h heading) String() string { return [...]string{"nowhere", "east", "north", "west", "south"}[h] }

func (h heading) left() heading     { return [...]heading{nowhere, north, west, south, east}[h] }
func (h heading) opposite() heading { return h.left().left() }
func (h heading) right() heading    { return h.opposite().left() }

// axis is 0 along x and 1 along y.
func (h heading) axis() int { return int(h+1) % 2 }

func (h heading) sign() int { return [...]int{0, 1, 1, -1, -1}[h] }

// headingAlong returns the heading in which a coordinate on axis changes by delta.
func headingAlong(axis, delta int) heading {
	if delta < 0 {
		return compass[axis+2]
	}
	return compass[axis]
}

// headingNamed returns nowhere for a name that is not a compass direction.
func headingNamed(name string) heading {
	for _, h := range compass {
		if h.String() == name {
			return h
		}
	}
	return nowhere
}

// A cell is a column and a row of the floor.
type cell [2]int

func (c cell) moved(h heading, cells int) cell {
	c[h.axis()] += h.sign() * cells
	return c
}

// ahead says how many cells lie between c and to in heading h; it is negative if to is behind.
func (c cell) ahead(h heading, to cell) int { return (to[h.axis()] - c[h.axis()]) * h.sign() }

// A patch is a rectangle of cells, with both corners in it.
type patch struct{ low, high cell }

func (p patch) holds(c cell) bool {
	return p.low[0] <= c[0] && c[0] <= p.high[0] && p.low[1] <= c[1] && c[1] <= p.high[1]
}

func (p patch) moved(h heading, cells int) patch {
	return patch{p.low.moved(h, cells), p.high.moved(h, cells)}
}

func (p patch) middle() cell { return cell{(p.low[0] + p.high[0]) / 2, (p.low[1] + p.high[1]) / 2} }

func (p patch) cells(yield func(cell) bool) {
	for y := p.low[1]; y <= p.high[1]; y++ {
		for x := p.low[0]; x <= p.high[0]; x++ {
			if !yield(cell{x, y}) {
				return
			}
		}
	}
}

func abs(n int) int { return max(n, -n) }
