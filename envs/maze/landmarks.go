package maze

import "slices"

// target returns the cell of a landmark that is one spot, or one line.
func (a *attempt) target() cell {
	m := a.move
	switch m.Until {
	case ToGoal:
		return a.goal
	case ToStart:
		return a.start
	case ToPoint:
		return a.touching(Point{m.Amount, m.Y})[0]
	case ToBlock:
		if !a.bridged(a.from.pose) {
			return a.block.moved(a.push, a.from.pushed).middle()
		}
	case ToX, ToY:
		c, axis := a.from.at, slices.Index([]Landmark{ToX, ToY}, m.Until)
		if c[axis] = a.cells(m.Amount - a.origin[axis] - a.size/2); c[axis] == a.all.high[axis]+1 {
			c[axis]-- // the floor's edge itself
		}
		return c
	}
	return a.block.moved(a.push, a.travel).middle()
}

// locate says how far ahead the landmark is. That is more than the ray's length if something is in the way.
func (r run) locate() (n int, found bool) {
	beyond := r.length() + 1
	switch until := r.move.Until; {
	case until == "" && r.move.Direction == Back && r.from.travelled != nowhere:
		whole := r.from.wholePath()
		return whole[len(whole)-1].cells, true
	case until == ToWall && r.move.Extent == Level:
		n = r.first(func(p pose) bool { return r.narrower(p, r.from.pose) })
		return n - 1, n > 1
	case until == "" || until.isEnd():
		return r.length(), true
	case (until == ToPit || until == ToGap) && r.toPit() >= 0:
		return r.toPit(), true
	case until == ToPit:
		return beyond, r.obstacle == block
	case until == ToClear || until == ToGap:
		if n = r.opening(); n > 0 {
			return min(n+r.cells(margin), r.length()), true
		} else if r.obstacle == outside {
			return r.length(), true
		}
		return beyond, true
	case until == Across:
		if over := r.first(r.overPit); over >= 0 {
			if n = slices.IndexFunc(r.poses[over:], func(p pose) bool { return !r.overPit(p) }); n >= 0 {
				return min(over+n+r.cells(margin), r.length()), true
			}
		}
		return beyond, r.obstacle == pit || r.obstacle == block
	case until == ToMiddle:
		n = (r.sight(r.from.pose, r.heading) - r.sight(r.from.pose, r.heading.opposite()) + 1) / 2
		return n, n >= 0
	case until == ToRegion:
		n = r.first(func(p pose) bool { return r.regionOf(p.at) == int(r.move.Amount) })
		return n, n >= 0
	case until == ToBlock && r.toBlock() >= 0:
		return r.toBlock(), true
	}
	n = r.from.at.ahead(r.heading, r.target())
	if until := r.move.Until; r.move.Direction == "" && r.from.owed == 0 && (until == ToBlock || until == ToBridge) {
		return n, n >= 0 && n <= r.length() && r.overPit(r.poses[n]) // To be level with it is not to be there.
	}
	return n, n >= 0
}

// opening returns where the view to one side first grows longer, or 0.
func (r run) opening() int {
	for n := 1; n <= r.length(); n++ {
		if r.narrower(r.poses[n-1], r.poses[n]) {
			return n
		}
	}
	return 0
}

// narrower reports whether a wall or a pit to one side is nearer at p than anything is at q.
func (r run) narrower(p, q pose) bool {
	for _, side := range [...]heading{r.heading.left(), r.heading.right()} {
		if near := r.sight(p, side); near < r.sight(q, side) && r.at(p.at.moved(side, near+1), p.pushed) != block {
			return true
		}
	}
	return false
}

func (l Landmark) noun() string {
	switch l {
	case Across:
		return "pit"
	case ToX, ToY:
		return "coordinate"
	}
	return string(l)
}

func (r run) pitBehind() bool {
	return r.cast(r.from.pose, r.heading.opposite(), false).first(r.overPit) >= 0
}

func (r run) overPit(p pose) bool { return r.under(p.at) == pit }

func (r run) toPit() int {
	return r.first(func(p pose) bool { return !r.overPit(p) && r.under(p.at.moved(r.heading, 1)) == pit })
}

func (r run) toBlock() int {
	return r.first(func(p pose) bool { return r.at(p.at.moved(r.heading, 1), p.pushed) == block })
}
