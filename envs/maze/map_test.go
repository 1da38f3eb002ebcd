package maze_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/envs/maze/mazetest"
)

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func partition(t *testing.T, world, text string) *maze.Map {
	t.Helper()
	m, err := maze.ReadPartition(maze.Builtin(world), strings.NewReader(text), "p.csv")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAdjacency(t *testing.T) {
	equal(t, "a wall parts 1 and 4, and a corner is not enough", mazetest.Demo(t, "ant-maze", "demo-1").Adjacency(false),
		[][]int{nil, {2}, {1, 3}, {2, 4}, {3}})
	fall := mazetest.Demo(t, "ant-fall", "demo-1")
	equal(t, "without the bridge", fall.Adjacency(false), [][]int{nil, {2}, {1}, {4}, {3}})
	equal(t, "with the bridge", fall.Adjacency(true), [][]int{nil, {2}, {1, 3}, {2, 4}, {3}})
	equal(t, "the lower number owns an overlap", partition(t, "ant-maze", "0,0,12,20\n4,0,8,4\n10,0,20,20").Adjacency(false),
		[][]int{nil, {3}, nil, {1}})

	if paper := mazetest.Paper(); paper != nil {
		for _, world := range maze.Worlds {
			want, err := fs.ReadFile(paper, "appendix/"+world+"-IV-adjacency.txt")
			if err != nil {
				t.Fatal(err)
			}
			got := ""
			for i, list := range mazetest.Read(t, maze.Builtin(world), paper, world+"-IV.csv").Adjacency(false)[1:] {
				got += fmt.Sprintf("Region %d: %s\n", i+1, strings.ReplaceAll(fmt.Sprint(list), " ", ", "))
			}
			equal(t, world+" IV", got, string(want))
		}
	}
}

func TestRegionAt(t *testing.T) {
	m := partition(t, "ant-maze", "5,0,10,8\n0,0,5,8\n")
	equal(t, "on an edge, inside and in a gap", []int{m.RegionAt(maze.Point{5, 1}), m.RegionAt(maze.Point{1, 1}), m.RegionAt(maze.Point{15, 1})}, []int{1, 2, 0})
	stacked := partition(t, "ant-fall", "0,0,0,24,32,2.5\n0,0,2.5,12,32,5\n")
	equal(t, "seen from above", []int{stacked.StartRegion(), stacked.BlockRegion()}, []int{2, 1})
}

func TestGrid(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(mazetest.Demo(t, "ant-fall", "demo-1").Grid()), "\n")
	equal(t, "the rows that differ", slices.Compact(rows), []string{
		"4 4 4 4 4 4 4 3 3 3 3 3",
		"G 4 4 4 4 4 4 3 3 3 3 3",
		"4 4 4 4 4 4 4 3 3 3 3 3",
		"P P P P P P P P P P P P",
		"1 1 1 1 1 1 1 2 2 2 2 2",
		"1 1 1 1 1 1 1 2 2 2 2 B",
		"1 1 1 1 1 1 1 2 2 2 2 2",
		"A 1 1 1 1 1 1 2 2 2 2 2",
	})
}

func TestReferences(t *testing.T) {
	references := func(m *maze.Map, reading maze.Reading) [][]int {
		routes, err := m.References(reading)
		if err != nil {
			t.Fatal(err)
		}
		return routes
	}
	lanes := partition(t, "ant-maze", "0,0,4,8\n4,0,16,2\n4,2,16,8\n16,0,20,20\n0,8,16,20\n")
	equal(t, "two lanes", references(lanes, maze.StandardReading("ant-maze")), [][]int{{1, 2, 4, 5}, {1, 3, 4, 5}})
	var reading maze.Reading
	if err := reading.UnmarshalText([]byte("N 0..2, E 10..12, W 0..2")); err != nil {
		t.Fatal(err)
	}
	equal(t, "there and back", references(lanes, reading), [][]int{{1, 2, 1}})
	if err := reading.UnmarshalText([]byte("N 20..26")); err != nil {
		t.Fatal(err)
	}
	if routes, err := mazetest.Demo(t, "ant-fall", "demo-1").References(reading); err == nil {
		t.Errorf("walked over the pit: %v", routes)
	}

	if paper := mazetest.Paper(); paper != nil {
		var want map[string]map[string][][]int
		data, _ := fs.ReadFile(paper, "standard-references.json")
		if err := json.Unmarshal(data, &want); err != nil {
			t.Fatal(err)
		}
		for world, levels := range want {
			for level, routes := range levels {
				m := mazetest.Read(t, maze.Builtin(world), paper, world+"-"+level+".csv")
				equal(t, m.Name, references(m, maze.StandardReading(world)), routes)
			}
		}
	}
}

func TestShortest(t *testing.T) {
	want := map[*maze.Map][]int{
		partition(t, "ant-maze", "0,0,4,8\n4,2,16,8\n4,0,16,2\n16,0,20,20\n0,8,16,20\n"): {1, 2, 4, 5},
		partition(t, "ant-fall", "0,0,24,3\n20,3,24,9\n0,3,20,9\n0,9,24,18\n0,18,24,32"): {1, 2, 4, 5},
		mazetest.Office(t): {1, 2, 4, 5, 6},
	}
	if paper := mazetest.Paper(); paper != nil {
		want[mazetest.Read(t, maze.Builtin("ant-maze"), paper, "ant-maze-IV.csv")] = []int{5, 6, 1, 14, 15, 20, 19, 3, 4}
		want[mazetest.Read(t, maze.Builtin("ant-fall"), paper, "ant-fall-IV.csv")] = []int{1, 17, 6, 13, 8, 10, 9, 23, 4, 3}
	}
	for m, route := range want {
		got, err := m.Shortest()
		equal(t, fmt.Sprint(m.World.Name, " ", m.Name, " ", err), got, route)
	}
}
