package maze

import (
	"cmp"
	"math"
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
