package maze

import (
	"fmt"
	"slices"
	"strings"
)

// A Move is what one clause of an instruction asks for. It knows no map: "east until past the wall".
// Any field but Act may be empty.
type Move struct {
	Act       Act       `json:"act"`
	Direction Direction `json:"direction,omitempty"`
	Until     Landmark  `json:"until,omitempty"`
	Extent    Extent    `json:"extent,omitempty"`
	Amount    float64   `json:"amount,omitempty"` // the number that Extent or Until needs
	Y         float64   `json:"y,omitempty"`      // of ToPoint, whose x is Amount
	// Doubt is the chance that the clause was misread.
	Doubt  float64 `json:"-"`
	Clause string  `json:"clause,omitempty"` // for messages
}

// Doubtful is the Doubt above which the walker bends or drops a move that cannot be made.
const Doubtful = 0.3

// An Act is the kind of a move.
type Act string

// The acts.
const (
	Go      Act = "go"
	Turn    Act = "turn"    // like Go, but it may be only a turn: "turn left"
	Face    Act = "face"    // never walks: "you are facing east"
	Stop    Act = "stop"    // says where the move before it ends: "once you are past the wall"
	Push    Act = "push"    // the block, by default until it is the bridge
	Retrace Act = "retrace" // the whole walk so far
	Lap     Act = "lap"     // round the room
	Repeat  Act = "repeat"  // all moves so far
	Spare   Act = "spare"   // the block must not be pushed
)

// A Direction is absolute, or relative to the heading.
type Direction string

// The directions. Left and Right are those of the map unless the instruction suggests the walker's own.
const (
	North         Direction = "north"
	East          Direction = "east"
	South         Direction = "south"
	West          Direction = "west"
	Up            Direction = "up"
	Down          Direction = "down"
	Left          Direction = "left"
	Right         Direction = "right"
	OwnLeft       Direction = "own-left"
	OwnRight      Direction = "own-right"
	Forward       Direction = "forward"
	Back          Direction = "back"
	Aside         Direction = "aside" // "round the corner"
	NorthEast     Direction = "north-east"
	NorthWest     Direction = "north-west"
	SouthEast     Direction = "south-east"
	SouthWest     Direction = "south-west"
	Clockwise     Direction = "clockwise"
	Anticlockwise Direction = "anticlockwise"
)

// A Landmark is where a move ends.
type Landmark string

// The landmarks.
const (
	ToEnd      Landmark = "end"      // as far as possible
	ToObstacle Landmark = "obstacle" // like ToEnd, but the block counts
	ToWall     Landmark = "wall"
	ToClear    Landmark = "clear" // until a way opens to one side: "past the wall"
	ToGap      Landmark = "gap"   // the pit if it is ahead, or else ToClear
	ToSide     Landmark = "side"  // "the other side": Across if the pit is ahead, or else ToEnd
	ToMiddle   Landmark = "middle"
	ToPit      Landmark = "pit"
	ToBlock    Landmark = "block"
	ToBridge   Landmark = "bridge"
	Across     Landmark = "across" // the far bank of the pit
	ToGoal     Landmark = "goal"
	ToStart    Landmark = "start"
	ToRegion   Landmark = "region"
	ToX        Landmark = "x"
	ToY        Landmark = "y"
	ToPoint    Landmark = "point"
)

// An Extent says how much of the way to the landmark, or to the end, a move goes.
type Extent string

// The extents.
const (
	Quarter Extent = "quarter"
	Third   Extent = "third"
	Half    Extent = "half"
	Most    Extent = "most"
	Little  Extent = "little"
	Short   Extent = "short"  // of the landmark, by Amount or a little
	Beyond  Extent = "beyond" // the landmark, by Amount or a little
	Level   Extent = "level"  // with the landmark
	Metres  Extent = "metres"
	Regions Extent = "regions"
	Times   Extent = "times" // of a lap
)

// MaxMoves is the most moves in one walk, with repeats and laps written out.
const MaxMoves = 500

// ErrTooManyMoves is for an instruction past MaxMoves.
var ErrTooManyMoves = fmt.Errorf("the instruction has more than %d moves", MaxMoves)

func (m Move) String() string {
	parts := []string{string(m.Act), string(m.Direction), string(m.Extent)}
	if m.Until != "" {
		parts = append(parts, "until", string(m.Until))
	}
	if m.Amount != 0 {
		parts = append(parts, fmt.Sprint(m.Amount))
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func (m Move) open() bool { return m.Until == "" && m.Extent == "" }

func (m Move) walks() bool { return m.Act == Go || m.Act == Turn }

func (m Move) directed() bool { return m.walks() && m.Direction != "" }

// absolute returns the heading that d means on the map, or nowhere.
func (d Direction) absolute() heading {
	switch d {
	case Up:
		return north
	case Down:
		return south
	case Left, OwnLeft:
		return west
	case Right, OwnRight:
		return east
	}
	return headingNamed(string(d))
}

// diagonal returns the two headings of a direction such as north-east, the one along x first.
func (d Direction) diagonal() (x, y heading, ok bool) {
	first, second, _ := strings.Cut(string(d), "-")
	x, y = headingNamed(second), headingNamed(first)
	return x, y, x != nowhere && y != nowhere
}

// A plan is an instruction's moves, cleared of summaries and with afterthoughts worked in.
type plan struct {
	moves []Move
	// spared counts the first moves, which may not push the block.
	spared int
	// onScreen says that the speaker looks at the map, so that "left" is west.
	onScreen bool
	// inside says that the speaker stands where the walker does.
	inside bool
}

func newPlan(moves []Move) (p plan, err error) {
	spare := false
	for _, m := range dropSummaries(moves) {
		pushed := slices.ContainsFunc(p.moves, is(Push))
		switch {
		case m.Act == Spare:
			spare = spare || !pushed
		case m.Act == Repeat:
			p.moves = append(p.moves, p.moves...)
		case len(p.moves) > 0 && amend(&p.moves[len(p.moves)-1], m):
		case m.Act != Stop || !m.open():
			p.moves = append(p.moves, m)
		}
		if len(p.moves) > MaxMoves || m.Extent == Times && m.Amount > MaxMoves {
			return p, ErrTooManyMoves
		}
	}
	if spare {
		if p.spared = slices.IndexFunc(p.moves, is(Push)); p.spared < 0 {
			p.spared = len(p.moves)
		}
	}
	for i, m := range p.moves {
		d := m.Direction
		p.onScreen = p.onScreen || d == Up || d == Down || i == 0 && (d == Left || d == Right)
		p.inside = p.inside || m.Act == Face || d == Forward || d == OwnLeft || d == OwnRight
	}
	return p, nil
}

func is(act Act) func(Move) bool { return func(m Move) bool { return m.Act == act } }

// amend works m into the move before it, if m only says more about that one.
func amend(before *Move, m Move) bool {
	switch {
	case m.Act == Lap && before.Act == Lap:
		if m.Direction != "" {
			before.Direction = m.Direction
		}
		if m.Extent != "" {
			before.Extent, before.Amount = m.Extent, m.Amount
		}
		return true
	case m.Act == Retrace && before.Act == Go && before.Until == ToStart && before.Extent == "":
		*before = m // "come back, the same way"
		return true
	case m.Act != Stop || before.Act == Face:
		return false
	case m.open():
		if before.Act == Turn && before.open() {
			before.Act = Face
		}
		return true
	case m.Direction != "" && !before.open() && before.Until != ToGoal &&
		(m.Direction == Aside || m.Direction.absolute() != before.Direction.absolute()):
		return false // "go east to the end and stop half way up"
	case before.Extent == Short && m.Until == ToMiddle: // "stop before the goal, in the middle"
		before.Extent = ""
	case before.Extent != "":
		return m.Until == "" && m.Direction == "" // "half way, about ten metres"
	case m.Until != "" && m.Until != before.Until && !before.directed() && !(before.walks() && before.open()):
		return false
	}
	if m.Until != "" {
		before.Until = m.Until
	}
	if m.Extent != "" || m.Amount != 0 {
		before.Extent, before.Amount, before.Y = m.Extent, m.Amount, m.Y
	}
	before.Doubt = max(before.Doubt, m.Doubt)
	before.Clause += " " + m.Clause
	return true
}

// dropSummaries removes moves that only announce or sum up what the other moves spell out.
func dropSummaries(moves []Move) []Move {
	moves = slices.Clone(moves)
	directed := len(slices.DeleteFunc(slices.Clone(moves), func(m Move) bool { return !m.directed() }))
	if lap := slices.IndexFunc(moves, is(Lap)); lap >= 0 && directed >= 3 {
		closing := Move{Act: Go, Until: ToStart, Clause: moves[lap].Clause}
		return append(slices.DeleteFunc(moves, is(Lap)), closing)
	}
	for len(moves) > 1 && moves[0].Direction == "" && moves[0].Extent == "" {
		first, rest := moves[0], moves[1:]
		later := func(test func(Move) bool) bool { return slices.ContainsFunc(rest, test) }
		returns := later(func(m Move) bool { return m.Until == ToStart || m.Act == Retrace || m.Direction == Back })
		switch {
		case first.Until == ToStart,
			(first.Until == Across || first.Act == Push) && later(is(Push)) && later(Move.directed),
			first.Until == ToGoal && later(func(m Move) bool { return m.directed() && m.Until == ToGoal }):
			moves = rest
		case first.Until == ToGoal && directed >= 3 && !returns:
			return append(rest, first)
		default:
			return moves
		}
	}
	return moves
}
