package maze

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A ground is what a walker finds in a cell.
type ground uint8

const (
	floor ground = iota
	wall
	pit
	block
	outside
)

func (g ground) String() string {
	return [...]string{"the floor", "a wall", "the pit", "the block", "the edge of the floor"}[g]
}

// A terrain is a world cut into square cells. A cell that an obstacle covers even in part is that obstacle.
type terrain struct {
	origin Point
	size   float64
	all    patch
	ground []ground
	hasPit bool

	block  patch
	push   heading // nowhere if there is no block
	travel int     // the pushes that make the block a bridge
}

// A pose is where a walker is and how many cells it has pushed the block.
type pose struct {
	at     cell
	pushed int
}

// rounding keeps an edge that should lie on a cell's border from reaching into the next cell.
const rounding = 1e-6

func newTerrain(w *World) (*terrain, error) {
	t := &terrain{origin: Point{w.Floor[0], w.Floor[1]}, size: cmp.Or(w.Cell, 0.5), hasPit: len(w.Pits) > 0}
	columns := math.Floor((w.Floor[2]-w.Floor[0])/t.size + rounding)
	rows := math.Floor((w.Floor[3]-w.Floor[1])/t.size + rounding)
	switch {
	case !w.Floor.hasArea() || w.Start == nil || w.Goal == nil:
		return nil, errors.New(`a map needs "floor": [x0, y0, x1, y1] with x0 < x1 and y0 < y1, "start" and "goal"`)
	case !(columns >= 1 && rows >= 1):
		return nil, fmt.Errorf(`"cell" is %g, but must be positive and fit the floor`, t.size)
	case columns*rows > MaxCells:
		return nil, fmt.Errorf(`the floor has %.0f cells, and the limit is %d: give a larger "cell"`, columns*rows, MaxCells)
	case len(w.Walls)+len(w.Pits) > MaxObstacles:
		return nil, fmt.Errorf("the limit is %d walls and pits", MaxObstacles)
	}
	t.all.high = cell{int(columns) - 1, int(rows) - 1}
	t.ground = make([]ground, int(columns*rows))
	if err := errors.Join(t.paint(w, "pits", w.Pits, pit), t.paint(w, "walls", w.Walls, wall)); err != nil {
		return nil, err
	}
	if w.Block != nil {
		if err := t.placeBlock(w); err != nil {
			return nil, err
		}
	}
	for i, p := range []Point{*w.Start, *w.Goal} {
		if !w.Floor.Holds(p) || len(t.touching(p)) == 0 {
			return nil, fmt.Errorf("%q is at %v, which is not on open floor", [...]string{"start", "goal"}[i], p)
		}
	}
	return t, nil
}

func (t *terrain) paint(w *World, key string, boxes []Box, g ground) error {
	for i, box := range boxes {
		if !box.intersect(w.Floor).hasArea() {
			return fmt.Errorf("box %d of %q, %v, covers no floor: it needs x0 < x1 and y0 < y1", i+1, key, box)
		}
		for c := range t.cover(box.intersect(w.Floor)).cells {
			t.ground[t.index(c)] = g
		}
	}
	return nil
}

func (t *terrain) placeBlock(w *World) error {
	if t.push = headingNamed(cmp.Or(w.Push, "north")); t.push == nowhere {
		return fmt.Errorf(`"push" is %.40q, not north, east, south or west`, w.Push)
	}
	if !w.Block.hasArea() || !w.Floor.contains(*w.Block) {
		return fmt.Errorf(`"block" is %v, which is not a box on the floor`, *w.Block)
	}
	t.block = t.cover(*w.Block)
	for ; ; t.travel++ {
		var found [outside + 1]bool
		for c := range t.block.moved(t.push, t.travel).cells {
			found[t.under(c)] = true
		}
		switch {
		case found[wall] || found[outside] || found[pit] && t.travel == 0:
			return fmt.Errorf(`the block must stand on the floor and, pushed %v, drop wholly into a pit; see "push"`, t.push)
		case !found[floor]:
			return nil
		}
	}
}

func (t *terrain) index(c cell) int { return c[1]*(t.all.high[0]+1) + c[0] }

// cover returns the cells that box overlaps.
func (t *terrain) cover(box Box) (p patch) {
	for axis := range 2 {
		p.low[axis] = max(0, int(math.Floor((box[axis]-t.origin[axis])/t.size+rounding)))
		p.high[axis] = min(t.all.high[axis], int(math.Ceil((box[axis+2]-t.origin[axis])/t.size-rounding))-1)
	}
	return p
}

func (t *terrain) box(p patch) Box {
	low, high, half := t.centre(p.low), t.centre(p.high), t.size/2
	return Box{low[0] - half, low[1] - half, high[0] + half, high[1] + half}
}

func (t *terrain) centre(c cell) Point {
	return Point{t.origin[0] + (float64(c[0])+0.5)*t.size, t.origin[1] + (float64(c[1])+0.5)*t.size}
}

// touching returns the open cells that hold p, the north-eastern one first.
func (t *terrain) touching(p Point) (cells []cell) {
	reach := t.size / 100
	for c := range t.cover(Box{p[0] - reach, p[1] - reach, p[0] + reach, p[1] + reach}).cells {
		if t.at(c, 0) == floor {
			cells = append(cells, c)
		}
	}
	slices.Reverse(cells)
	return cells
}

// cells converts metres, and bounds the result by what any floor can hold.
func (t *terrain) cells(metres float64) int {
	return int(math.Round(max(-MaxCells, min(metres/t.size, MaxCells))))
}

// under says what c is if the block is left out.
func (t *terrain) under(c cell) ground {
	if !t.all.holds(c) {
		return outside
	}
	return t.ground[t.index(c)]
}

// at says what c is once the block has been pushed so far.
func (t *terrain) at(c cell, pushed int) ground {
	switch {
	case t.push == nowhere || !t.block.moved(t.push, pushed).holds(c):
		return t.under(c)
	case pushed == t.travel:
		return floor
	}
	return block
}

func (t *terrain) bridged(p pose) bool { return t.push != nowhere && p.pushed == t.travel }

// step moves one cell. It returns floor, or else what is in the way and an unchanged pose.
func (t *terrain) step(p pose, h heading, mayPush bool) (pose, ground) {
	next := pose{p.at.moved(h, 1), p.pushed}
	found := t.at(next.at, p.pushed)
	if found == block && h == t.push && mayPush {
		next.pushed++
		found = t.under(next.at)
	}
	if found != floor {
		return p, found
	}
	return next, floor
}

// A ray is the straight run from a pose: poses[n] is n cells on, and obstacle is what ends it.
type ray struct {
	poses    []pose
	obstacle ground
}

func (t *terrain) cast(p pose, h heading, mayPush bool) ray {
	r := ray{poses: append(make([]pose, 0, 64), p)}
	for {
		if p, r.obstacle = t.step(p, h, mayPush); r.obstacle != floor {
			return r
		}
		r.poses = append(r.poses, p)
	}
}

func (r ray) length() int { return len(r.poses) - 1 }

// first returns the least distance at which test holds, or -1.
func (r ray) first(test func(pose) bool) int { return slices.IndexFunc(r.poses, test) }

// sight counts the open cells from p in heading h.
func (t *terrain) sight(p pose, h heading) (cells int) {
	for c := p.at.moved(h, 1); t.at(c, p.pushed) == floor; c = c.moved(h, 1) {
		cells++
	}
	return cells
}
