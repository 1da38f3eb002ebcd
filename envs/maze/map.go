package maze

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
)

// A Map is a world with a partition laid over it. It never changes, and goroutines may share it.
//
// Where boxes overlap, the floor belongs to the lowest-numbered one; of boxes in three dimensions, to the one
// that reaches highest. Floor in no box has no region.
type Map struct {
	World   *World
	Name    string // of the partition
	Regions []Region
	// Shift is what was added to x, if the partition was in the frame of STAR's simulator.
	Shift float64

	*terrain
	start, goal cell
	// The edges of all boxes cut the floor into tiles, each of one region and one ground.
	cuts  [2][]float64
	tiles []tile
	// tileOf gives the tile of each cell's centre, along each axis.
	tileOf [2][]int
}

type tile struct {
	region int32 // 0 if it has none
	ground ground
	bridge bool
}

func (t tile) walkable(bridged bool) bool {
	return t.ground == floor || t.ground == block || t.bridge && bridged
}

// NewMap lays regions over a world. Errors call the partition name.
func NewMap(w *World, regions []Region, name string) (*Map, error) {
	terrain, err := newTerrain(w)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.Name, err)
	}
	if len(regions) == 0 {
		return nil, fmt.Errorf("%s has no boxes", name)
	}
	m := &Map{World: w, Name: name, Regions: slices.Clone(regions), terrain: terrain}
	m.alignFrames()
	if err := m.cutTiles(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	m.start, m.goal = m.cellAt(*w.Start), m.cellAt(*w.Goal)
	return m, nil
}

func (m *Map) alignFrames() {
	bounds, shift := m.Regions[0].Box, m.World.simulatorShift
	for _, region := range m.Regions {
		bounds = bounds.union(region.Box)
	}
	if bounds[0]+shift != m.World.Floor[0] || bounds[2]+shift > m.World.Floor[2] {
		return
	}
	m.Shift = shift
	for i := range m.Regions {
		m.Regions[i].Box[0] += shift
		m.Regions[i].Box[2] += shift
	}
}

func (m *Map) cutTiles() error {
	type layer struct {
		box   Box
		paint func(*tile)
	}
	var layers []layer
	add := func(paint func(*tile), boxes ...Box) {
		for _, box := range boxes {
			if box = box.intersect(m.World.Floor); box.hasArea() {
				layers = append(layers, layer{box, paint})
			}
		}
	}
	add(func(*tile) {}, m.World.Floor)
	add(func(t *tile) { t.ground = pit }, m.World.Pits...)
	add(func(t *tile) { t.ground = wall }, m.World.Walls...)
	if bridge, ok := m.Bridge(); ok {
		add(func(t *tile) { t.ground = block }, *m.World.Block)
		add(func(t *tile) { t.bridge = true }, bridge)
	}
	for i, region := range m.Regions {
		add(func(t *tile) {
			if t.region == 0 || region.Top > m.Regions[t.region-1].Top {
				t.region = int32(i + 1)
			}
		}, region.Box)
	}

	for axis := range m.cuts {
		for _, l := range layers {
			m.cuts[axis] = append(m.cuts[axis], l.box[axis], l.box[axis+2])
		}
		slices.Sort(m.cuts[axis])
		m.cuts[axis] = slices.Compact(m.cuts[axis])
		for i := range m.all.high[axis] + 1 {
			m.tileOf[axis] = append(m.tileOf[axis], m.tileAlong(axis, m.centre(cell{i, i})[axis]))
		}
	}
	count, painted := (len(m.cuts[0])-1)*(len(m.cuts[1])-1), 0
	for _, l := range layers {
		p := m.tilesOf(l.box)
		painted += (p.high[0] - p.low[0] + 1) * (p.high[1] - p.low[1] + 1)
	}
	if count > MaxTiles || painted > 16*MaxTiles {
		return fmt.Errorf("the boxes cut the floor into too many pieces: the limit is %d, under 16 boxes each", MaxTiles)
	}
	m.tiles = make([]tile, count)
	for _, l := range layers {
		for c := range m.tilesOf(l.box).cells {
			l.paint(m.tile(c))
		}
	}
	return nil
}

// tileAlong returns the column or row of tiles that holds a coordinate; on a cut, the one after it.
func (m *Map) tileAlong(axis int, coordinate float64) int {
	cuts := m.cuts[axis]
	return sort.Search(len(cuts)-2, func(i int) bool { return cuts[i+1] > coordinate })
}

func (m *Map) tilesOf(box Box) (p patch) {
	for axis, cuts := range m.cuts {
		p.low[axis], p.high[axis] = sort.SearchFloat64s(cuts, box[axis]), sort.SearchFloat64s(cuts, box[axis+2])-1
	}
	return p
}

func (m *Map) allTiles() patch { return m.tilesOf(m.World.Floor) }

func (m *Map) tile(c cell) *tile { return &m.tiles[c[1]*(len(m.cuts[0])-1)+c[0]] }

func (m *Map) tileBox(c cell) Box {
	return Box{m.cuts[0][c[0]], m.cuts[1][c[1]], m.cuts[0][c[0]+1], m.cuts[1][c[1]+1]}
}

func (m *Map) tileUnder(c cell) cell { return cell{m.tileOf[0][c[0]], m.tileOf[1][c[1]]} }

func (m *Map) regionOf(c cell) int { return int(m.tile(m.tileUnder(c)).region) }

// cellAt picks, of the open cells that touch p, one in the region of p.
func (m *Map) cellAt(p Point) cell {
	cells, region := m.touching(p), m.RegionAt(p)
	return cells[max(0, slices.IndexFunc(cells, func(c cell) bool { return m.regionOf(c) == region }))]
}

// RegionAt returns the region that holds p, or 0 if none does.
func (m *Map) RegionAt(p Point) (number int) {
	for i, region := range m.Regions {
		if region.Box.Holds(p) && (number == 0 || region.Top > m.Regions[number-1].Top) {
			number = i + 1
		}
	}
	return number
}

// StartRegion returns the region where every walk begins, or 0 if no box covers the start.
func (m *Map) StartRegion() int { return m.regionOf(m.start) }

// GoalRegion returns the region of the goal, or 0.
func (m *Map) GoalRegion() int { return m.regionOf(m.goal) }

// BlockRegion returns the region where the block first stands, or 0.
func (m *Map) BlockRegion() int {
	if m.World.Block == nil {
		return 0
	}
	return m.RegionAt(m.World.Block.Centre())
}

// Bridge returns where the block lies once it has dropped, if the world has one.
func (m *Map) Bridge() (Box, bool) {
	return m.box(m.block.moved(m.push, m.travel)), m.push != nowhere
}

// Gap returns a point of walkable floor that no box covers, if there is one.
func (m *Map) Gap() (Point, bool) {
	for c := range m.allTiles().cells {
		if t := m.tile(c); t.region == 0 && t.walkable(false) {
			return m.tileBox(c).Centre(), true
		}
	}
	return Point{}, false
}

// Adjacency lists the neighbours of each region in rising order, at the index of its number. Two regions are
// neighbours when they share an edge of some length with floor on both sides. The block's place is floor, and
// so is the bridge if bridged.
func (m *Map) Adjacency(bridged bool) [][]int {
	neighbours, all := make([][]int, len(m.Regions)+1), m.allTiles()
	for c := range all.cells {
		for _, h := range [...]heading{east, north} {
			if !all.holds(c.moved(h, 1)) {
				continue
			}
			a, b := m.tile(c), m.tile(c.moved(h, 1))
			if a.region != b.region && a.region != 0 && b.region != 0 && a.walkable(bridged) && b.walkable(bridged) {
				neighbours[a.region] = append(neighbours[a.region], int(b.region))
				neighbours[b.region] = append(neighbours[b.region], int(a.region))
			}
		}
	}
	for i, list := range neighbours {
		slices.Sort(list)
		neighbours[i] = slices.Compact(list)
	}
	return neighbours
}

// extend adds to a route the regions that a straight walk from a cell enters. It goes by tiles, so that it
// misses no region that is thinner than a cell. It fails on floor that has no region.
func (m *Map) extend(route []int, from cell, l leg) ([]int, error) {
	first, last := m.tileUnder(from), m.tileUnder(from.moved(l.heading, l.cells))
	for i := range first.ahead(l.heading, last) + 1 {
		c := first.moved(l.heading, i)
		region := int(m.tile(c).region)
		switch {
		case region == 0 && len(route) == 0:
			return nil, m.uncovered("start", m.centre(from))
		case region == 0:
			at, axis, left := m.centre(from), l.heading.axis(), route[len(route)-1]
			at[axis] = m.cuts[axis][c[axis]+max(0, -l.heading.sign())]
			return nil, &GapError{fmt.Sprintf("%s:%d: the walk leaves this box, region %d, at %v for floor that no box covers",
				m.Name, m.Regions[left-1].Line, left, at)}
		case len(route) == 0 || route[len(route)-1] != region:
			route = append(route, region)
		}
	}
	return route, nil
}

// A GapError says that a route needs floor that the partition does not cover.
type GapError struct{ message string }

func (e *GapError) Error() string { return e.message }

func (m *Map) uncovered(what string, p Point) error {
	nearest := slices.MinFunc(m.Regions, func(a, b Region) int { return cmp.Compare(distance(a.Box, p), distance(b.Box, p)) })
	return &GapError{fmt.Sprintf("%s:%d: no box covers the %s of %s at %v; this line has the nearest",
		m.Name, nearest.Line, what, m.World.Name, p)}
}

func distance(b Box, p Point) float64 {
	return max(b[0]-p[0], 0, p[0]-b[2]) + max(b[1]-p[1], 0, p[1]-b[3])
}
