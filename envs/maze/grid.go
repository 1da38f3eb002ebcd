package maze

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// gridSide is about how many entries a side of the grid has when the partition is coarse.
const gridSide = 12

// Grid draws the map from above as rows of text, north first. An entry is a region's number, W for wall, P for
// pit, B for the block, A for the start, G for the goal, or a dot for floor in no region. It is roughly to
// scale, but a thin region gets a whole row or column.
func (m *Map) Grid() string {
	var samples [2][]int // the tile that each column and each row shows
	for axis, cuts := range m.cuts {
		pitch := (cuts[len(cuts)-1] - cuts[0]) / gridSide
		for i := range len(cuts) - 1 {
			times := max(1, int(math.Round((cuts[i+1]-cuts[i])/pitch)))
			samples[axis] = append(samples[axis], slices.Repeat([]int{i}, times)...)
		}
	}
	entryOf := func(c cell) (entry cell) {
		for axis, i := range m.tileUnder(c) {
			first, _ := slices.BinarySearch(samples[axis], i)
			end, _ := slices.BinarySearch(samples[axis], i+1)
			share := (m.centre(c)[axis] - m.cuts[axis][i]) / (m.cuts[axis][i+1] - m.cuts[axis][i])
			entry[axis] = first + int(share*float64(end-first))
		}
		return entry
	}
	marks := map[cell]string{entryOf(m.goal): "G", entryOf(m.start): "A"}

	var grid strings.Builder
	for y, row := range slices.Backward(samples[1]) {
		entries := make([]string, len(samples[0]))
		for x, column := range samples[0] {
			if entries[x] = marks[cell{x, y}]; entries[x] == "" {
				entries[x] = m.tile(cell{column, row}).symbol()
			}
		}
		grid.WriteString(strings.Join(entries, " ") + "\n")
	}
	return grid.String()
}

func (t tile) symbol() string {
	switch {
	case t.ground != floor:
		return [...]string{wall: "W", pit: "P", block: "B"}[t.ground]
	case t.region == 0:
		return "."
	}
	return strconv.Itoa(int(t.region))
}

// Rooms gives each region that has any floor a large rectangle of it.
func (m *Map) Rooms() map[int]Box {
	rooms, all := map[int]Box{}, m.allTiles()
	area := func(b Box) float64 { return (b[2] - b[0]) * (b[3] - b[1]) }
	regionOf := func(c cell) int {
		if all.holds(c) && m.tile(c).walkable(false) {
			return int(m.tile(c).region)
		}
		return 0
	}
	// Each run of tiles along a row grows the rectangle below it, if that has the same ends.
	growing := map[[3]int]Box{}
	for y := range all.high[1] + 1 {
		grown := map[[3]int]Box{}
		for x := 0; x <= all.high[0]; x++ {
			first, region := x, regionOf(cell{x, y})
			for region != 0 && regionOf(cell{x + 1, y}) == region {
				x++
			}
			run, room := [3]int{region, first, x}, m.tileBox(cell{first, y}).union(m.tileBox(cell{x, y}))
			if below, ok := growing[run]; ok {
				room = room.union(below)
			}
			if grown[run] = room; region != 0 && area(room) > area(rooms[region]) {
				rooms[region] = room
			}
		}
		growing = grown
	}
	return rooms
}
