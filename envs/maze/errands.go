package maze

import "slices"

// findWay offers a way of its own to a landmark that was named without a direction: "come back to the start".
func (a *attempt) findWay() {
	m, from := a.move, a.from
	first, mayPush := from.facing, false
	var arrived func(cell) bool
	switch {
	case m.Until == ToStart:
		first, arrived = from.travelled.opposite(), a.isAt(a.start)
		if whole := from.wholePath(); len(whole) > 1 && !a.last() { // "come back, then go west"
			a.offerPath(whole.reversed()[:1], costEarly)
		}
	case m.Until == ToGoal || m.Until == ToPoint:
		mayPush, arrived = a.mayPush, a.isAt(a.target())
	case m.Until == ToRegion:
		mayPush, arrived = a.mayPush, func(c cell) bool { return a.regionOf(c) == int(m.Amount) }
	case m.Until == ToBlock && !a.bridged(from.pose):
		arrived = a.isAt(a.behindBlock(from.pushed))
	case m.Until == ToBlock || m.Until == ToBridge:
		arrived = a.isAt(a.target())
	case m.Until == Across && a.bridged(from.pose):
		bridge := a.block.moved(a.push, a.travel).middle()
		side := from.at.ahead(a.push, bridge)
		arrived = func(c cell) bool { return a.under(c) == floor && c.ahead(a.push, bridge)*side < 0 }
	}
	if arrived == nil || !a.mayNavigate {
		return
	}
	way, found := a.seek(from.pose, first, mayPush, arrived)
	if !found {
		a.fail(nil, "no way leads to the %s", m.Until.noun())
		return
	}
	a.offerPath(a.portion(way), costUnlikely)
}

// pushBlock pushes the block, after going behind it if the walker is not in line with it.
func (a *attempt) pushBlock() {
	m := a.move
	if h := headingNamed(string(m.Direction)); h != nowhere && h != a.push {
		a.fail(nil, "the block only moves %v", a.push)
		return
	}
	if a.bridged(a.from.pose) {
		if m.Until != Across && m.Until != ToBridge {
			a.offerNothing(costVague)
			return
		}
		a.along(a.push, 0)
		a.findWay()
		return
	}
	r := run{a, a.cast(a.from.pose, a.push, true), a.push, 0}
	contact := r.toBlock()
	switch {
	case contact < 0:
		a.pushFromAfar()
	case m.Extent != "":
		r.stop(contact+max(1, a.measure(a.travel-a.from.pushed)), 0)
	case m.Until == Across || m.Until == ToBridge || m.Until.isEnd():
		r.toLandmark()
		fallthrough
	default:
		built := contact + a.travel - a.from.pushed
		cost := 0.0
		if m.Until != "" && m.Until != ToPit {
			cost = costLikely
		}
		if m.Until != Across {
			r.stop(built, cost)
		}
		r.between(built+1, r.length(), built, cost+costRepeated, costSlight) // The crossing may go unsaid.
	}
}

// pushFromAfar walks behind the block, and makes the same move again from there.
func (a *attempt) pushFromAfar() {
	if !a.mayNavigate {
		return
	}
	way, found := a.navigate(a.from.pose, a.from.facing, a.isAt(a.behindBlock(a.from.pushed)))
	if !found || len(way) == 0 {
		a.fail(nil, "no way leads behind the block")
		return
	}
	behind, _ := a.follow(a.from.pose, way, false)
	next := *a
	next.from = &node{stance{pose: behind, facing: a.push}, a.from, way, a.from.done, a.from.cost + a.from.owed + costIgnored}
	next.mayNavigate = false
	next.pushBlock()
}

func (a *attempt) doLap() {
	m := a.move
	lap := a.lap(a.from.pose, m.Direction == Clockwise)
	if len(lap) == 0 {
		a.fail(nil, "there is no room for a lap")
		return
	}
	if m.Direction == "" && lap.reversed()[0].heading == a.from.facing {
		lap = lap.reversed()
	}
	if m.Extent == Times {
		lap = slices.Repeat(lap, max(1, int(m.Amount)))
	}
	a.offerPath(a.portion(lap), 0)
}

// toCorner goes to a corner of the floor, or as far towards it as two straight legs lead.
func (a *attempt) toCorner() {
	x, y, _ := a.move.Direction.diagonal()
	if a.move.Extent == Metres || a.move.Extent == Regions {
		a.fail(nil, "the walker goes only north, east, south and west")
		return
	}
	if a.from.owed > 0 && (a.from.facing == x || a.from.facing == y) {
		a.along(a.from.facing, 0)
		return
	}
	if !a.mayNavigate {
		return
	}
	corner := cell{max(0, x.sign()) * a.all.high[0], max(0, y.sign()) * a.all.high[1]}
	way, found := a.navigate(a.from.pose, a.from.facing, a.isAt(corner))
	if !found {
		first := a.cast(a.from.pose, x, a.mayPush)
		way = way.plus(leg{x, first.length()}, leg{y, a.cast(first.poses[first.length()], y, a.mayPush).length()})
	}
	a.offerPath(a.portion(way), costVague)
}
