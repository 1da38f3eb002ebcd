package maze

import (
	"cmp"
	"math"
	"slices"
)

// A run offers the places on one ray where a move can end.
type run struct {
	*attempt
	ray
	heading heading
	cost    float64 // of the heading
}

// The lengths, in metres, that vague words stand for.
const (
	margin = 1.0 // "past the wall", "just before the pit"
	little = 2.5
)

// along offers the ways to make the move straight along h.
func (a *attempt) along(h heading, cost float64) {
	r := run{a, a.cast(a.from.pose, h, a.mayPush), h, cost}
	m := a.move
	if m.Until == ToSide || m.Until == ToClear && a.hasPit && r.opening() == 0 {
		if r.obstacle == pit || r.first(r.overPit) >= 0 || h == a.from.travelled && r.pitBehind() {
			a.move.Until = Across
		} else if m.Until == ToSide {
			a.move.Until = ToEnd
		}
		defer func(said Landmark) { a.move.Until = said }(m.Until)
		m = a.move
	}
	if m.open() && !a.last() {
		owed := costIgnored
		if m.Act == Turn {
			owed = costLikely
		}
		a.offerTurn(h, owed, cost)
	}
	if r.length() == 0 && h == a.from.travelled && m.Extent != Metres && (m.Until == "" || m.Until.isEnd() || m.Until == ToClear) {
		a.offerNothing(cost + costRepeated)
		return
	}
	switch m.Extent {
	case "":
		r.toLandmark()
	case Metres:
		r.forMetres()
	case Regions:
		r.overRegions()
	case Little:
		r.around(min(a.cells(little), r.length()), a.cells(little), 0.1)
	default:
		r.forPortion()
	}
}

func (r run) metres(cells int) float64 { return float64(abs(cells)) * r.size }

// stop offers to end n cells on.
func (r run) stop(n int, cost float64) {
	if n > r.length() || r.length() == 0 {
		r.blocked(r.heading, r.ray)
	} else if n > 0 {
		to := stance{pose: r.poses[n], facing: r.heading, travelled: r.heading, loose: r.move.walks() && r.move.open()}
		r.offer(path{{r.heading, n}}, to, r.cost+cost)
	}
}

// between offers every end from low to high, at a cost that grows with the metres from best.
func (r run) between(low, high, best int, cost, perMetre float64) {
	if r.last() { // Nothing follows that could prefer another end.
		low = max(low, min(best, high, r.length()))
		high = min(low, high)
	}
	stride := 1 + (min(high, r.length())-max(low, 1))/(searchWidth/2) // thins out the ends on a large map
	for n := max(low, 1); n <= min(high, r.length()); n++ {
		if (n-best)%stride == 0 {
			r.stop(n, cost+perMetre*r.metres(n-best))
		}
	}
}

func (r run) around(best, slack int, perMetre float64) {
	if best = max(best, 1); best > r.length() {
		r.blocked(r.heading, r.ray)
		return
	}
	r.between(best-slack, best+slack, best, 0, perMetre)
}

// anywhere offers a move with no named end: as far as possible, unless what follows needs less.
func (r run) anywhere(cost float64) {
	r.stop(r.length(), cost)
	r.between(1, r.length()-1, r.length(), cost+costVague, costSlight)
	if n := r.from.at.ahead(r.heading, r.goal); !r.last() && n > 0 && n < r.length() { // "right, up, left"
		aside := straight(r.poses[n].at, r.goal, 1-r.heading.axis())
		if r.plan.moves[r.from.done+1].Direction.absolute() == aside.heading && r.sight(r.poses[n], aside.heading) >= aside.cells {
			r.stop(n, cost-costSlight)
		}
	}
}

func (r run) toLandmark() {
	m := r.move
	switch {
	case m.Until == "":
		r.anywhere(0)
		return
	case m.Until.isEnd():
		r.toEnd()
		return
	}
	n, found := r.locate()
	switch {
	case !found:
		r.missed()
	case n > r.length():
		r.blocked(r.heading, r.ray)
	case m.Until == ToGoal || m.Until == ToStart || m.Until == ToPoint:
		r.toSpot(n)
	case n == 0:
		r.offerTurn(r.heading, 0, r.cost+costRepeated)
	case m.Until == ToClear || m.Until == Across || m.Until == ToGap && r.toPit() < 0:
		r.between(n-r.cells(margin), r.length(), n, 0, costSlight)
	case m.Until == ToBridge || m.Until == ToBlock && r.bridged(r.from.pose):
		r.stop(n, 0)
		r.between(n+1, r.length(), n, costRepeated, costSlight)
	case m.Until == ToRegion:
		r.within(n, 0)
	default:
		r.stop(n, 0)
	}
}

// missed handles a landmark that does not lie ahead: it is behind the walker, or it is a purpose, as in
// "go east to reach the goal, then north".
func (r run) missed() {
	m := r.move
	if m.Until == Across && r.heading == r.from.travelled && r.pitBehind() {
		r.between(1, r.length(), 1, costRepeated, costSlight)
		r.offerNothing(r.cost + costVague)
		return
	}
	r.fail(nil, "the %s is not to the %v", m.Until.noun(), r.heading)
	switch {
	case m.Direction != "" && !r.last():
		r.anywhere(costIgnored)
	case m.Act == Stop && r.from.done > 0:
		r.offerNothing(costIgnored)
	}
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

func (r run) toEnd() {
	through := 0.0
	if contact := r.toBlock(); contact > 0 && contact < r.length() {
		atBlock := costLikely
		if r.move.Until == ToObstacle {
			through, atBlock = costLikely, 0
		}
		r.stop(contact, atBlock)
		r.stop(r.toPit(), costRepeated)
	}
	r.stop(r.length(), through)
	r.between(1, r.length()-1, r.length(), costEarly, 0.15)
}

// toSpot comes level with the goal, the start or a point, and then steps sideways onto it.
func (r run) toSpot(n int) {
	if !r.last() && n > 0 { // The next move may spell the rest out.
		r.stop(n, costEarly)
	}
	aside := straight(r.poses[n].at, r.target(), 1-r.heading.axis())
	side := r.cast(r.poses[n], aside.heading, r.mayPush)
	if aside.cells > side.length() {
		r.fail(path{{r.heading, n}}, "%v lies between here and the %s", side.obstacle, r.move.Until)
		if !r.last() && r.move.Direction != "" && side.obstacle != pit {
			r.anywhere(costIgnored)
		}
		return
	}
	perMetre := 0.15
	if r.move.Until == ToStart {
		perMetre = 0.05 // Any lower, and a detour would shrink to save the way back.
	}
	cost := r.cost + perMetre*r.metres(aside.cells)
	if n == 0 {
		cost += costEarly
	}
	to := stance{pose: side.poses[aside.cells], facing: r.heading, travelled: r.heading}
	r.offer(path{}.plus(leg{r.heading, n}, aside), to, cost)
}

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

func (r run) forMetres() {
	n := r.cells(r.move.Amount)
	slack := max(r.cells(margin), n/8) // "20 metres" on a floor of 20, and "about"
	switch {
	case n == 0:
		r.offerTurn(r.heading, 0, r.cost)
	case n <= r.length()+slack:
		r.around(min(n, r.length()), slack, 1)
	case r.move.Until != "":
		r.cost += costRepeated
		r.toLandmark()
	default:
		r.blocked(r.heading, r.ray)
	}
}

// overRegions counts the regions entered, or else those walked in, which are one more. An instruction for a
// finer partition may count more regions than there are.
func (r run) overRegions() {
	borders := []int{0}
	for n := 1; n <= r.length(); n++ {
		if r.regionOf(r.poses[n].at) != r.regionOf(r.poses[n-1].at) {
			borders = append(borders, n)
		}
	}
	count := int(max(0, min(r.move.Amount, MaxRegions)))
	if count < len(borders) {
		r.within(borders[count], 0)
	}
	if count >= 1 && count <= len(borders) {
		r.within(borders[count-1], costVague)
	}
	r.anywhere(costEarly)
}

// within offers the ends in the region that begins n cells on, its middle first.
func (r run) within(n int, cost float64) {
	end := n
	for end < r.length() && r.regionOf(r.poses[end+1].at) == r.regionOf(r.poses[n].at) {
		end++
	}
	r.between(n, end, (n+end+1)/2, cost, costSlight)
}

// forPortion goes part of the way to the landmark, or a little less or more than all of it.
func (r run) forPortion() {
	whole, found := r.locate()
	switch until, extent := r.move.Until, r.move.Extent; {
	case !found && (r.move.Direction == "" || extent == Short || extent == Beyond):
		r.missed()
		return
	case !found:
		whole = r.length()
	case extent == Beyond && (until == ToClear || until == Across):
		whole -= r.cells(margin)
	case until == ToBlock && r.toBlock() < 0 && (extent == Short || extent == Beyond):
		side := (r.block.high[r.heading.axis()]-r.block.low[r.heading.axis()])/2 + 1
		if extent == Short {
			side = -side
		}
		whole += side
	case extent != Beyond:
		whole = min(whole, r.length())
	}
	n := r.measure(whole)
	r.around(n, n/4, 0.3)
}

// measure returns how much of a way of so many cells the move's extent takes.
func (a *attempt) measure(whole int) int {
	share, amount := 1.0, a.move.Amount
	if until := a.move.Until; until == ToRegion || until == ToX || until == ToY || until == ToPoint {
		amount = 0 // It names the landmark.
	}
	switch a.move.Extent {
	case Quarter:
		share = 1.0 / 4
	case Third:
		share = 1.0 / 3
	case Half:
		share = 1.0 / 2
	case Most:
		share = 3.0 / 4
	case Little:
		return a.cells(little)
	case Metres:
		return a.cells(amount)
	case Short:
		return whole - a.cells(cmp.Or(amount, margin))
	case Beyond:
		return whole + a.cells(cmp.Or(amount, margin))
	}
	return int(math.Round(share * float64(whole)))
}

func (a *attempt) portion(p path) path { return p.cut(a.measure(p.length())) }
