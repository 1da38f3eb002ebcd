package maze

import "slices"

// A leg is a straight walk.
type leg struct {
	heading heading
	cells   int
}

// A path is legs, one after another.
type path []leg

// plus returns p with l after it, and leaves p as it was.
func (p path) plus(legs ...leg) path {
	joined := append(make(path, 0, len(p)+len(legs)), p...)
	for _, l := range legs {
		switch last := len(joined) - 1; {
		case l.cells == 0:
		case last >= 0 && joined[last].heading == l.heading:
			joined[last].cells += l.cells
		default:
			joined = append(joined, l)
		}
	}
	return joined
}

func (p path) length() (cells int) {
	for _, l := range p {
		cells += l.cells
	}
	return cells
}

// cut returns the first cells of p.
func (p path) cut(cells int) (kept path) {
	for _, l := range p {
		if l.cells = min(l.cells, cells); l.cells <= 0 {
			break
		}
		kept, cells = append(kept, l), cells-l.cells
	}
	return kept
}

func (p path) reversed() (back path) {
	for _, l := range slices.Backward(p) {
		back = append(back, leg{l.heading.opposite(), l.cells})
	}
	return back
}

// follow walks a path as far as it can, and returns floor or what stopped it.
func (t *terrain) follow(from pose, p path, mayPush bool) (pose, ground) {
	for _, l := range p {
		for range l.cells {
			var found ground
			if from, found = t.step(from, l.heading, mayPush); found != floor {
				return from, found
			}
		}
	}
	return from, floor
}

func (t *terrain) isAt(target cell) func(cell) bool { return func(c cell) bool { return c == target } }

// navigate finds a path with the fewest turns to a cell that arrived accepts, trying the heading first before
// the others. It leaves the block where it is.
func (t *terrain) navigate(from pose, first heading, arrived func(cell) bool) (path, bool) {
	if arrived(from.at) {
		return nil, true
	}
	type visit struct {
		turnedAt int32 // the index in queue of where the leg to this cell began
		swept    [2]bool
		queued   bool
	}
	visits := make([]visit, len(t.ground))
	visits[t.index(from.at)].queued = true
	headings := compass
	if first != nowhere {
		headings = [4]heading{first, first.left(), first.right(), first.opposite()}
	}
	queue := []cell{from.at}
	for i := 0; i < len(queue); i++ {
		swept := visits[t.index(queue[i])].swept
		for _, h := range headings {
			for c := queue[i].moved(h, 1); !swept[h.axis()] && t.at(c, from.pushed) == floor; c = c.moved(h, 1) {
				v := &visits[t.index(c)]
				if v.swept[h.axis()] = true; v.queued {
					continue
				}
				v.queued, v.turnedAt, queue = true, int32(i), append(queue, c)
				if !arrived(c) {
					continue
				}
				var back path
				for c != from.at {
					corner := queue[visits[t.index(c)].turnedAt]
					back, c = back.plus(straight(c, corner, 0), straight(c, corner, 1)), corner
				}
				return back.reversed(), true
			}
		}
	}
	return nil, false
}

// straight returns the leg that brings from level with to along an axis.
func straight(from, to cell, axis int) leg {
	delta := to[axis] - from[axis]
	return leg{headingAlong(axis, delta), abs(delta)}
}

// behindBlock returns the cell from which the middle of the block is pushed.
func (t *terrain) behindBlock(pushed int) cell {
	where := t.block.moved(t.push, pushed)
	c := where.middle()
	for where.holds(c) {
		c = c.moved(t.push, -1)
	}
	return c
}

// buildBridge returns a path that goes behind the block and pushes it into the pit.
func (t *terrain) buildBridge(from pose, first heading) (path, bool) {
	if t.push == nowhere || t.bridged(from) {
		return nil, false
	}
	approach, found := t.navigate(from, first, t.isAt(t.behindBlock(from.pushed)))
	return approach.plus(leg{t.push, t.travel - from.pushed}), found
}

// seek is navigate, but builds the bridge if there is no other way and it may.
func (t *terrain) seek(from pose, first heading, mayPush bool, arrived func(cell) bool) (path, bool) {
	if direct, found := t.navigate(from, first, arrived); found || !mayPush {
		return direct, found
	}
	building, found := t.buildBridge(from, first)
	if !found {
		return nil, false
	}
	built, _ := t.follow(from, building, true)
	rest, found := t.navigate(built, t.push, arrived)
	return building.plus(rest...), found
}

// lap returns the way round the largest rectangle that has a corner at from and open floor inside.
func (t *terrain) lap(from pose, clockwise bool) (best path) {
	area := 0
	for _, h := range compass {
		side := h.left()
		depth := t.sight(from, side)
		for n, p := range t.cast(from, h, false).poses {
			if depth = min(depth, t.sight(p, side)); n*depth > area {
				area, best = n*depth, path{{h, n}, {side, depth}, {h.opposite(), n}, {side.opposite(), depth}}
			}
		}
	}
	if clockwise {
		return best.reversed()
	}
	return best
}
