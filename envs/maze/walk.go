package maze

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"
)

// A Walk is where a list of moves led.
type Walk struct {
	Regions []int   // in order, from the start's; a region entered again is listed again
	Path    []Point // the start, each turn and the end
	Block   *Box    // where the block is at the end, if the world has one
}

// A StopError says where a walk stopped, at a move that cannot be made.
type StopError struct {
	Move   Move
	Reason string
	Walk   Walk // up to there
}

func (e *StopError) Error() string {
	return fmt.Sprintf("cannot follow %q: the walk stopped at %v in region %d: %s", cmp.Or(e.Move.Clause, e.Move.String()),
		e.Walk.Path[len(e.Walk.Path)-1], e.Walk.Regions[len(e.Walk.Regions)-1], e.Reason)
}

// People leave much unsaid, and later moves show what earlier ones meant: "go north, then west to the goal".
// So each move offers every way to make it, at a cost for how far that strains its words, and the walk is the
// cheapest choice for all moves together. The plainest reading costs nothing.
const (
	costSlight   = 0.02 // for each metre from the plainest end of a vague move
	costVague    = 0.5  // ending a move that names no end before the way does
	costLikely   = 0.7  // a second reading that people often mean
	costRepeated = 1.0  // a move that is already done
	costUnlikely = 1.5  // a second reading that people seldom mean; or finding an unspoken way
	costEarly    = 2.0  // ending before an end that was named
	costIgnored  = 3.0  // ignoring some of the words

	// The search follows up this many ways to have made each move, and finds unspoken ways from fewer.
	searchWidth   = 160
	navigateWidth = 4
)

// A stance is all that the next move depends on.
type stance struct {
	pose
	facing, travelled heading
	// owed is the cost of not walking on from here, after a move that has so far only turned.
	owed float64
	// loose is set after a walk with no named end. The same heading again is then better read as that end.
	loose bool
}

type node struct {
	stance
	parent *node
	path   path // of the last move
	done   int  // moves
	cost   float64
}

func (n *node) wholePath() path {
	if n == nil {
		return nil
	}
	return n.parent.wholePath().plus(n.path...)
}

type frontier []*node

func (f frontier) Len() int      { return len(f) }
func (f frontier) Swap(i, j int) { f[i], f[j] = f[j], f[i] }
func (f *frontier) Push(n any)   { *f = append(*f, n.(*node)) }
func (f frontier) Less(i, j int) bool {
	return f[i].cost < f[j].cost || f[i].cost == f[j].cost && f[i].done > f[j].done
}
func (f *frontier) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}

// Walk carries moves out from the start. Its route follows the adjacency, with the bridge once that is built.
// A move that cannot be made gives a *StopError, and a walk over floor with no region a *GapError.
func (m *Map) Walk(moves []Move) (Walk, error) {
	p, err := newPlan(moves)
	if err != nil {
		return Walk{}, err
	}
	open := frontier{{stance: stance{pose: pose{at: m.start}}}}
	seen := make([]map[stance]bool, len(p.moves))
	var furthest *attempt
	for len(open) > 0 {
		n := heap.Pop(&open).(*node)
		if n.done == len(p.moves) {
			return m.trace(n.wholePath())
		}
		tried := seen[n.done]
		if tried[n.stance] || len(tried) == searchWidth {
			continue
		}
		a := &attempt{
			Map: m, plan: &p, from: n, move: p.moves[n.done], open: &open,
			mayPush: n.done >= p.spared, mayNavigate: len(tried) < navigateWidth,
		}
		if tried == nil {
			seen[n.done], furthest = map[stance]bool{}, a
		}
		seen[n.done][n.stance] = true
		a.make()
	}
	walk, err := m.trace(furthest.from.wholePath().plus(furthest.failedAt...))
	if err != nil {
		return Walk{}, err
	}
	return Walk{}, &StopError{furthest.move, cmp.Or(furthest.failure, "it is not clear which way to go"), walk}
}

func (m *Map) trace(p path) (walk Walk, err error) {
	at := pose{at: m.start}
	if walk.Regions, err = m.extend(nil, at.at, leg{east, 0}); err != nil {
		return Walk{}, err
	}
	walk.Path = []Point{m.centre(at.at)}
	for _, l := range p {
		if walk.Regions, err = m.extend(walk.Regions, at.at, l); err != nil {
			return Walk{}, err
		}
		at, _ = m.follow(at, path{l}, true)
		walk.Path = append(walk.Path, m.centre(at.at))
	}
	if m.push != nowhere {
		walk.Block = new(m.box(m.block.moved(m.push, at.pushed)))
	}
	return walk, nil
}

// An attempt offers the ways to make one move from one node.
type attempt struct {
	*Map
	plan *plan
	from *node
	move Move
	open *frontier

	mayPush, mayNavigate bool

	// failure is why the plainest way did not work, and failedAt how far it came.
	failure  string
	failedAt path
}

func (a *attempt) last() bool { return a.from.done == len(a.plan.moves)-1 }

func (a *attempt) fail(p path, format string, args ...any) {
	if a.failure == "" {
		a.failure, a.failedAt = fmt.Sprintf(format, args...), p
	}
}

func (a *attempt) blocked(h heading, r ray) {
	detail := ""
	if r.obstacle == pit && a.push != nowhere {
		detail = ", with no bridge here"
	}
	a.fail(path{{h, r.length()}}, "%v is in the way to the %v%s", r.obstacle, h, detail)
}

// offer adds a way to make the move: a path, which ends in the stance to.
func (a *attempt) offer(p path, to stance, cost float64) {
	switch from := a.from; {
	case len(p) == 0 && to.owed > 0 && to.facing == from.facing:
		to.owed = max(to.owed, from.owed)
	case len(p) == 0 || p[0].heading != from.facing:
		cost += from.owed
	case from.loose:
		cost += costRepeated
	}
	heap.Push(a.open, &node{to, a.from, p, a.from.done + 1, a.from.cost + cost})
}

// offerPath offers a path if it can be walked.
func (a *attempt) offerPath(p path, cost float64) {
	if len(p) == 0 {
		a.offerNothing(cost + costRepeated)
		return
	}
	end, found := a.follow(a.from.pose, p, a.mayPush)
	if found != floor {
		a.fail(nil, "%v is in the way", found)
		return
	}
	h := p[len(p)-1].heading
	a.offer(p, stance{pose: end, facing: h, travelled: h}, cost)
}

func (a *attempt) offerNothing(cost float64) {
	a.offer(nil, stance{pose: a.from.pose, facing: a.from.facing, travelled: a.from.travelled}, cost)
}

func (a *attempt) offerTurn(h heading, owed, cost float64) {
	a.offer(nil, stance{pose: a.from.pose, facing: h, travelled: a.from.travelled, owed: owed}, cost)
}

func (a *attempt) make() {
	_, _, diagonal := a.move.Direction.diagonal()
	switch m := a.move; {
	case a.absent():
	case m.Act == Face:
		for _, c := range a.headings() {
			a.offerTurn(c.heading, 0, c.cost)
		}
	case m.Act == Push:
		a.pushBlock()
	case m.Act == Lap:
		a.doLap()
	case m.Act == Retrace:
		a.offerPath(a.portion(a.from.wholePath().reversed()), 0)
	case diagonal:
		a.toCorner()
	default:
		for _, c := range a.headings() {
			a.along(c.heading, c.cost)
		}
		if m.Direction == "" {
			a.findWay()
		}
	}
	if m := a.move; m.Doubt > Doubtful && len(a.plan.moves) > 1 {
		a.offerNothing(2 * costIgnored)
		if m.directed() && !diagonal {
			a.move.Until, a.move.Extent = "", ""
			for _, c := range a.headings() {
				a.along(c.heading, c.cost+costIgnored)
			}
			a.move = m
		}
	}
}

// absent fails a move that names something that the map does not have.
func (a *attempt) absent() bool {
	switch m := a.move; {
	case a.push == nowhere && (m.Act == Push || m.Until == ToBlock || m.Until == ToBridge):
		a.fail(nil, "%s has no block", a.World.Name)
	case !a.hasPit && (m.Until == ToPit || m.Until == Across):
		a.fail(nil, "%s has no pit", a.World.Name)
	case m.Until == ToRegion && !(m.Amount >= 1 && m.Amount <= float64(len(a.Regions))):
		a.fail(nil, "%s has no region %g", a.Name, m.Amount)
	case m.Until == ToPoint && len(a.touching(Point{m.Amount, m.Y})) == 0:
		a.fail(nil, "%v is not on open floor", Point{m.Amount, m.Y})
	}
	return a.failure != ""
}

type choice struct {
	heading heading
	cost    float64
}

// headings lists what the move's direction can mean here, the plainest first.
func (a *attempt) headings() []choice {
	d, from := a.move.Direction, a.from
	switch d {
	case Left, Right, OwnLeft, OwnRight:
		return a.sideways()
	case Back:
		return []choice{{cmp.Or(from.travelled, from.facing, east).opposite(), 0}}
	case Aside:
		return a.eitherSide(0)
	case Forward, "":
		return a.onwards()
	}
	if h := d.absolute(); h != nowhere {
		return []choice{{h, 0}}
	}
	return nil
}

// sideways weighs left and right on the map against the walker's own.
func (a *attempt) sideways() []choice {
	d, facing := a.move.Direction, a.from.facing
	onMap, own := d.absolute(), cmp.Or(facing, east).left()
	if onMap == east {
		own = own.opposite()
	}
	switch {
	case facing == nowhere:
		return []choice{{onMap, 0}, {own, costLikely}}
	case own == onMap:
		return []choice{{own, 0}}
	case d == OwnLeft || d == OwnRight:
		return []choice{{own, 0}, {onMap, costUnlikely}}
	case a.from.owed > 0 && a.plan.moves[a.from.done-1].Direction.absolute() == onMap: // "turn left and go left"
		return []choice{{facing, 0}}
	case !a.plan.onScreen && (a.plan.inside || facing.axis() == 0):
		return []choice{{own, 0}, {onMap, costLikely}}
	}
	return []choice{{onMap, 0}, {own, costUnlikely}}
}

// onwards is for a move with no direction of its own.
func (a *attempt) onwards() []choice {
	m, facing := a.move, a.from.facing
	var choices []choice
	switch {
	case m.Until == ToX || m.Until == ToY:
		axis := slices.Index([]Landmark{ToX, ToY}, m.Until)
		return []choice{{straight(a.from.at, a.target(), axis).heading, 0}}
	case m.Direction == "" && a.from.owed == 0 && slices.Contains([]Landmark{ToGoal, ToStart, ToPoint}, m.Until):
		return nil // findWay does better than to run on
	case facing != nowhere:
		choices = []choice{{facing, 0}}
	default: // The ant starts out facing east.
		for i, h := range compass {
			if a.sight(a.from.pose, h) > 0 {
				choices = append(choices, choice{h, float64(i) * costSlight})
			}
		}
	}
	if m.Direction != "" {
		return choices
	}
	for _, h := range compass {
		switch obstacle := a.cast(a.from.pose, h, false).obstacle; {
		case m.Until == ToWall && obstacle == wall && facing == nowhere:
			choices = append(choices, choice{h, -costSlight})
		case (m.Until == ToPit || m.Until == Across || m.Until == ToGap || m.Until == ToSide && facing != nowhere) && (obstacle == pit || obstacle == block) && h != facing:
			choices = slices.Insert(choices, 0, choice{h, costVague})
		}
	}
	if m.Act == Go && facing != nowhere && a.sight(a.from.pose, facing) == 0 &&
		(m.Until == "" || m.Until == ToEnd || m.Until == ToClear || m.Until == ToMiddle) {
		choices = append(choices, a.eitherSide(costLikely)...)
	}
	return choices
}

func (a *attempt) eitherSide(cost float64) []choice {
	left := cmp.Or(a.from.travelled, a.from.facing, east).left()
	if a.sight(a.from.pose, left) < a.sight(a.from.pose, left.opposite()) {
		left = left.opposite()
	}
	return []choice{{left, cost}, {left.opposite(), cost + costLikely}}
}

func (l Landmark) isEnd() bool { return l == ToEnd || l == ToWall || l == ToObstacle }
