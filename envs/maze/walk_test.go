package maze_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/envs/maze/mazetest"
)

// moves reads "go east >end; go north ~metres 5": an act, then a direction, >landmark, ~extent or amount.
func moves(text string) (list []maze.Move) {
	for part := range strings.SplitSeq(text, ";") {
		fields := strings.Fields(part)
		m := maze.Move{Act: maze.Act(fields[0])}
		for _, field := range fields[1:] {
			switch amount, err := strconv.ParseFloat(field, 64); {
			case err == nil:
				m.Amount = amount
			case field[0] == '>':
				m.Until = maze.Landmark(field[1:])
			case field[0] == '~':
				m.Extent = maze.Extent(field[1:])
			default:
				m.Direction = maze.Direction(field)
			}
		}
		list = append(list, m)
	}
	return list
}

// turns gives the turns and the end of a path in whole metres.
func turns(path []maze.Point) string {
	var parts []string
	for _, p := range path[1:] {
		parts = append(parts, fmt.Sprintf("%.0f,%.0f", p[0], p[1]))
	}
	return strings.Join(parts, " ")
}

func TestWalk(t *testing.T) {
	inMaze, inFall := mazetest.Demo(t, "ant-maze", "demo-2"), mazetest.Demo(t, "ant-fall", "demo-2")
	for _, c := range []struct {
		m           *maze.Map
		moves, want string
	}{
		{inMaze, "go east >clear; go north >clear; turn own-left; go >goal", "17,0 17,16 0,16"},
		{inMaze, "go east >end; go north >end", "20,0 20,20"},
		{inMaze, "go east; stop ~half", "10,0"},
		{inMaze, "go east >end; stop ~half", "10,0"},
		{inMaze, "go east >end; stop up ~half", "20,0 20,10"},
		{inMaze, "go east; go ~metres 5; go ~metres 2", "7,0"},
		{inMaze, "go east ~metres 20", "20,0"},
		{inMaze, "go east ~regions 2", "13,0"},
		{inMaze, "go east >x 12; go >y 3", "12,0 12,3"},
		{inMaze, "go east ~metres 8; go back ~half", "8,0 4,0"},
		{inMaze, "go east >end; go east >wall; turn back; go back", "20,0 0,0"},
		{inMaze, "go north; go >start", "0,8 0,0"},
		{inMaze, "go north; go east ~metres 4; retrace", "0,8 4,8 0,8 0,0"},
		{inMaze, "go east ~metres 2; go north ~metres 1; repeat", "2,0 2,1 4,1 4,2"},
		{inMaze, "face north; go forward; turn own-right; go >end; turn own-right", "0,8 20,8 20,0"},
		{inMaze, "go east >end; turn own-left; stop", "20,0"},
		{inMaze, "go east >end; go left >end", "20,0 20,20"},
		{inMaze, "go right >end; go left >end", "20,0 0,0"},
		{inMaze, "lap clockwise", "0,8 20,8 20,0 0,0"},
		{inMaze, "lap; go east >end; go north; go west >end; go south >start", "20,0 20,8 0,8 0,0"},
		{inMaze, "go >goal; go east; go north; go west", "20,0 20,16 0,16"},
		{inMaze, "go north-east >end", "20,0 20,20"},
		{inMaze, "stop", ""},
		{inFall, "go east; push; go west >goal", "24,0 24,24 0,24"},
		{inFall, "go east >end; go north; push; push; go >across; push >across; stop", "24,0 24,21"},
		{inFall, "go east; go north; push; go >across; stop >side", "24,0 24,21"},
		{inMaze, "go east >end; go north >wall ~level; go west >end", "20,0 20,8 0,8"},
		{inFall, "go east >end; go north >obstacle", "24,0 24,4"},
		{inFall, "go east >end; go north >pit; spare", "22,0 22,16"},
		{inFall, "push", "23,0 23,16"},
		{inFall, "go >goal; go >start", "23,0 23,24 0,24 22,24 22,0 0,0"},
		{mazetest.Office(t), "go east >clear; go north >block; push; go >across; go >goal", "5,1 5,10 28,10 28,2"},
	} {
		walk, err := c.m.Walk(moves(c.moves))
		if err != nil {
			t.Errorf("%s: %v", c.moves, err)
			continue
		}
		equal(t, c.moves, turns(walk.Path), c.want)
	}
}

func TestMovesThatCannotBeMade(t *testing.T) {
	for _, c := range [][3]string{
		{"ant-fall", "go north >across", "(0.25, 15.75) in region 1: the pit is in the way to the north, with no bridge"},
		{"ant-fall", "go north >pit; go >side", "(0.25, 15.75) in region 1: the pit"},
		{"ant-fall", "go north; go >across; go >goal", "the pit is in the way"},
		{"ant-fall", "go east ~half; go north >goal", "(12.25, 15.75) in region 1: the pit"},
		{"ant-fall", "spare; go east; go north >across", "is in the way"},
		{"ant-fall", "go east; push west", "the block only moves north"},
		{"ant-maze", "go north >goal", "(0.25, 7.75) in region 1: a wall"},
		{"ant-maze", "go north ~metres 12", "(0.25, 7.75) in region 1: a wall"},
		{"ant-maze", "go west", "(0.25, 0.25) in region 1: the edge"},
		{"ant-maze", "go east >end; push", "(19.75, 0.25) in region 2: ant-maze has no block"},
		{"ant-maze", "go >region 9", "has no region 9"},
	} {
		walk, err := mazetest.Demo(t, c[0], "demo-1").Walk(moves(c[1]))
		if !errors.As(err, new(*maze.StopError)) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, %v; want %s", c[1], walk.Path, err, c[2])
		}
	}
	if _, err := mazetest.Office(t).Walk(moves("lap" + strings.Repeat("; repeat", 40))); !errors.Is(err, maze.ErrTooManyMoves) {
		t.Errorf("doubling without end: got %v", err)
	}
}

func TestWalkIntoGap(t *testing.T) {
	m := partition(t, "ant-maze", "# left\n0,0,5,8\n6,0,20,8\n")
	if _, err := m.Walk(moves("go east")); err == nil || !strings.Contains(err.Error(), "p.csv:2: the walk leaves this box, region 1, at (5, 0.25)") {
		t.Errorf("got %v", err)
	}
	walk, _ := m.Walk(moves("go north"))
	equal(t, "a walk that keeps out of the gap", walk.Regions, []int{1})
}

func TestAnyWalkFollowsTheAdjacency(t *testing.T) {
	oneOf := func(t *rapid.T, words string) string {
		return rapid.SampledFrom(strings.Split(words, " ")).Draw(t, "word")
	}
	rapid.Check(t, func(t *rapid.T) {
		world := maze.Builtin(oneOf(t, "ant-maze ant-fall"))
		eighths := rapid.Custom(func(t *rapid.T) float64 { return float64(rapid.IntRange(1, 200).Draw(t, "eighths")) / 8 })
		var regions []maze.Region
		for range rapid.IntRange(0, 30).Draw(t, "regions") {
			x, y := eighths.Draw(t, "x")-1, eighths.Draw(t, "y")-1
			regions = append(regions, maze.Region{Box: maze.Box{x, y, x + eighths.Draw(t, "width"), y + eighths.Draw(t, "height")}})
		}
		m, err := maze.NewMap(world, append(regions, maze.Region{Box: world.Floor}), "random")
		if err != nil {
			t.Fatal(err)
		}
		var list []maze.Move
		for range 10 { // A move that cannot be made is drawn again, so that the walks grow long.
			longer := append(list, maze.Move{
				Act:       maze.Act(oneOf(t, "go go go go turn face stop push retrace lap repeat spare")),
				Direction: maze.Direction(oneOf(t, "  north east south west up left right own-left forward back aside north-west clockwise")),
				Until:     maze.Landmark(oneOf(t, "    end obstacle wall clear gap side middle pit block bridge across goal start region x y point")),
				Extent:    maze.Extent(oneOf(t, "      half most little short beyond level metres regions times")),
				Amount:    eighths.Draw(t, "amount") - 2, Y: eighths.Draw(t, "y"), Doubt: float64(rapid.IntRange(0, 1).Draw(t, "doubt")),
			})
			walk, err := m.Walk(longer)
			if stopped, ok := errors.AsType[*maze.StopError](err); ok {
				walk = stopped.Walk
			} else if list = longer; errors.Is(err, maze.ErrTooManyMoves) {
				return
			}
			if !mazetest.Follows(m, walk.Regions) {
				t.Fatalf("%v gives %v, %v", longer, walk, err)
			}
		}
	})
}
