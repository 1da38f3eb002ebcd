package maze

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxWalks bounds the partial walks that References keeps at once.
const maxWalks = 1 << 21

// A Reading is one way to understand an instruction: straight legs, each with the interval in which it ends.
// As text it is "E 16..20, N 16..20, W 0..2", where an interval bounds x for E and W, and y for N and S.
// The empty reading stays at the start.
type Reading struct{ legs []boundedLeg }

type boundedLeg struct {
	heading   heading
	low, high float64
}

// UnmarshalText reads the form that Reading describes.
func (r *Reading) UnmarshalText(text []byte) error {
	r.legs = nil
	if strings.TrimSpace(string(text)) == "" {
		return nil
	}
	for part := range strings.SplitSeq(string(text), ",") {
		letter, interval, _ := strings.Cut(strings.TrimSpace(part), " ")
		from, to, _ := strings.Cut(interval, "..")
		low, badLow := strconv.ParseFloat(strings.TrimSpace(from), 64)
		high, badHigh := strconv.ParseFloat(strings.TrimSpace(to), 64)
		i := slices.Index([]string{"E", "N", "W", "S"}, strings.ToUpper(letter))
		if i < 0 || badLow != nil || badHigh != nil || !(low <= high) {
			return fmt.Errorf(`%.40q is not a leg such as "E 16..20"`, strings.TrimSpace(part))
		}
		r.legs = append(r.legs, boundedLeg{compass[i], low, high})
	}
	return nil
}

// StandardReading is the route that every instruction of the paper describes in a built-in world.
func StandardReading(world string) Reading {
	if world == "ant-fall" {
		return Reading{[]boundedLeg{{east, 22, 24}, {north, 20, 26}, {west, 0, 4.5}}}
	}
	return Reading{[]boundedLeg{{east, 16, 20}, {north, 16, 20}, {west, 0, 2}}}
}

// References returns, in order, the distinct routes of all walks that follow one of the readings. A walk begins
// in any cell of the start area, and each leg goes one cell or more, to a cell whose centre is in its interval.
func (m *Map) References(readings ...Reading) ([][]int, error) {
	routes := routeTree{children: map[branch]int{}, branches: []branch{{}}}
	ends := map[int]bool{}
	for _, reading := range readings {
		walks := map[partialWalk]bool{}
		for _, c := range m.startCells() {
			if region := m.regionOf(c); region != 0 {
				walks[partialWalk{pose{at: c}, routes.add(0, region)}] = true
			}
		}
		for _, l := range reading.legs {
			next := map[partialWalk]bool{}
			for walk := range walks {
				if m.walkLeg(walk, l, &routes, next); len(next) > maxWalks {
					return nil, fmt.Errorf("the reading allows more than %d walks on %s; narrow its intervals", maxWalks, m.Name)
				}
			}
			walks = next
		}
		for walk := range walks {
			ends[walk.route] = true
		}
	}
	if len(ends) == 0 {
		return nil, fmt.Errorf("no walk within the regions of %s follows the reading", m.Name)
	}
	var references [][]int
	for end := range ends {
		references = append(references, routes.regions(end))
	}
	slices.SortFunc(references, slices.Compare)
	return references, nil
}

func (m *Map) startCells() []cell {
	cells := []cell{m.start}
	if area := m.World.StartArea; area != nil {
		for c := range m.cover(area.intersect(m.World.Floor)).cells {
			if area.Holds(m.centre(c)) && m.at(c, 0) == floor {
				cells = append(cells, c)
			}
		}
	}
	return cells
}

type partialWalk struct {
	pose
	route int
}

// walkLeg adds to ends every way in which walk can make the leg.
func (m *Map) walkLeg(walk partialWalk, l boundedLeg, routes *routeTree, ends map[partialWalk]bool) {
	for _, next := range m.cast(walk.pose, l.heading, true).poses[1:] {
		entered, err := m.extend([]int{m.regionOf(walk.at)}, walk.at, leg{l.heading, 1})
		if err != nil {
			return
		}
		for _, region := range entered[1:] {
			walk.route = routes.add(walk.route, region)
		}
		walk.pose = next
		if coordinate := m.centre(next.at)[l.heading.axis()]; l.low <= coordinate && coordinate <= l.high {
			ends[walk] = true
		}
	}
}

// A routeTree numbers routes, so that walks can be compared in constant time. Route 0 is empty.
type routeTree struct {
	children map[branch]int
	branches []branch
}

type branch struct{ parent, region int }

func (t *routeTree) add(route, region int) int {
	b := branch{route, region}
	if t.children[b] == 0 {
		t.children[b], t.branches = len(t.branches), append(t.branches, b)
	}
	return t.children[b]
}

func (t *routeTree) regions(route int) (regions []int) {
	for ; route != 0; route = t.branches[route].parent {
		regions = append(regions, t.branches[route].region)
	}
	slices.Reverse(regions)
	return regions
}
