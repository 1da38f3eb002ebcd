package maze

import (
	"fmt"
	"slices"
)

// Shortest returns the route from start to goal with the fewest regions, and among those the one with the
// smallest numbers from the left. If it needs the bridge, it goes to the block's region first.
func (m *Map) Shortest() ([]int, error) {
	start, goal := m.StartRegion(), m.GoalRegion()
	switch {
	case start == 0:
		return nil, m.uncovered("start", *m.World.Start)
	case goal == 0:
		return nil, m.uncovered("goal", *m.World.Goal)
	}
	unbridged := m.Adjacency(false)
	if _, open := m.navigate(pose{at: m.start}, nowhere, m.isAt(m.goal)); open || m.BlockRegion() == 0 {
		if route := fewestRegions(unbridged, start, goal); route != nil {
			return route, nil
		}
	}
	before := fewestRegions(unbridged, start, m.BlockRegion())
	after := fewestRegions(m.Adjacency(true), m.BlockRegion(), goal)
	if before == nil || after == nil {
		return nil, &GapError{fmt.Sprintf("%s:%d: no chain of neighbours leads from this box, region %d, to the goal in region %d",
			m.Name, m.Regions[start-1].Line, start, goal)}
	}
	return append(before, after[1:]...), nil
}

// fewestRegions searches breadth first. Neighbours are in rising order, so the first route found is the smallest.
func fewestRegions(neighbours [][]int, from, to int) []int {
	previous := map[int]int{from: 0}
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == to {
			var route []int
			for region := to; region != 0; region = previous[region] {
				route = append(route, region)
			}
			slices.Reverse(route)
			return route
		}
		for _, next := range neighbours[queue[0]] {
			if _, seen := previous[next]; !seen {
				previous[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	return nil
}
