package maze_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/envs/maze/mazetest"
)

const quarters = "0,0,10.5,12\n10.5,0,20,12\n10.5,12,20,20\n0,12,10.5,20\n"

func boxes(m *maze.Map) (boxes []maze.Box) {
	for _, region := range m.Regions {
		boxes = append(boxes, region.Box)
	}
	return boxes
}

func TestPartitionLayouts(t *testing.T) {
	want := boxes(partition(t, "ant-maze", quarters))
	for name, text := range map[string]string{
		"step and visits":   "305000,60\n4.0,15.0,0.0,0.0\n" + quarters,
		"visits":            "12,3,0,7\n" + quarters,
		"visits like a box": "5,8,120,420\n" + quarters,
		"header":            "x_min,y_min,x_max,y_max\n" + quarters,
		"Windows":           "\ufeff" + strings.ReplaceAll(quarters, "\n", "\r\n") + ",,,\r\n",
		"spaces":            strings.TrimSpace(strings.ReplaceAll(quarters, ",", ", ")),
		"NumPy":             "# regions\n\n" + strings.ReplaceAll(quarters, ",", " "),
		"decimal commas":    strings.NewReplacer(",", ";", ".", ",").Replace(quarters),
		"three dimensions":  "0,0,0,10.5,12,5\n10.5,0,2.5,20,12,5\n10.5,12,0,20,20,5\n0,12,0,10.5,20,5\n",
	} {
		equal(t, name, boxes(partition(t, "ant-maze", text)), want)
	}
	equal(t, "five boxes", len(partition(t, "ant-maze", "0,0,4,20\n4,0,8,20\n8,0,12,20\n12,0,16,20\n16,0,20,20").Regions), 5)
	equal(t, "the simulator's frame", boxes(partition(t, "ant-fall", "-8,0,4,32\n4,0,16,32\n")), []maze.Box{{0, 0, 12, 32}, {12, 0, 24, 32}})

	if paper := mazetest.Paper(); paper != nil {
		read := func(world, name string) []maze.Box { return boxes(mazetest.Read(t, maze.Builtin(world), paper, name)) }
		equal(t, "I", read("ant-maze", "star/AntMaze_305000_BossPartitions.pth"), read("ant-maze", "ant-maze-I.csv"))
		equal(t, "IV", read("ant-maze", "star/AntMaze_4980000_BossPartitions.pth"), read("ant-maze", "ant-maze-IV.csv"))
		equal(t, "other runs", []int{len(read("ant-maze", "star/AntMaze_partitions_3")),
			len(read("ant-fall", "star/AntFall_partitions_2")), len(read("ant-fall", "star/AntFall_partitions_3"))}, []int{7, 11, 14})
	}
}

func TestBrokenPartitions(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "p.csv has no boxes",
		quarters + "1,2,3\n":                    "p.csv:5: found 3 numbers",
		quarters + "1,2,x,4\n":                  `p.csv:5: "x" is not a number`,
		quarters + "1,2,nan,4\n":                `p.csv:5: "nan" is not a number`,
		"#REF!,0,1,1\n" + quarters:              `p.csv:1: "#REF!" is not a number`,
		quarters + "1,,3,4\n":                   `p.csv:5: "" is not a number`,
		"0,0,1,1\n\n8,0,4,4\n":                  "p.csv:3: x runs from 8 to 4",
		"xmin,xmax,ymin,ymax\n" + quarters:      "p.csv:1: ",
		"1,2,3,4\n" + quarters:                  "p.csv:1: this could be a box or the visit counts",
		"0,0,10\n" + quarters[12:]:              "p.csv:1: this could be a box or the visit counts",
		"1,2,3,4,5,6,7\n" + quarters:            "p.csv:1: found 7 numbers",
		"9,1\n1,2,3,4\n1,1,1\n" + quarters[12:]: "p.csv:3: found 3 numbers",
	} {
		if _, err := maze.ReadPartition(maze.Builtin("ant-maze"), strings.NewReader(text), "p.csv"); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestBrokenWorlds(t *testing.T) {
	const sound = `{"floor": [0, 0, 9, 9], "start": [0, 0], "goal": [9, 9]`
	for text, want := range map[string]string{
		sound + ",\n" + `"wals": []}`:             `w.json:2: at "/wals"`,
		sound + ",\n\n" + `"walls": [[1, 2, 3]]}`: "w.json:3: at \"/walls/0\": a box is",
		sound + ",\n}":                            "a map is a JSON object",
		`{"floor": [0, 0, 9, 9]}`:                 `"start" and "goal"`,
		sound + `, "walls": [[0, 0, 2, 2]]}`:      `"start" is at (0, 0)`,
		sound + `, "pits": [[5, 5, 4, 4]]}`:       `box 1 of "pits"`,
		sound + `, "block": [2, 2, 3, 3]}`:        "drop wholly into a pit",
		sound + `, "cell": 0.0001}`:               "the limit is",
		sound + `, "cell": -1}`:                   "must be positive",
	} {
		if _, err := maze.ReadWorld(strings.NewReader(text), "w.json"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// checkWalks holds whatever was accepted to the promise that a route follows the adjacency.
func checkWalks(t *testing.T, m *maze.Map) {
	for _, moves := range [][]maze.Move{{{Act: maze.Go, Until: maze.ToGoal}}, {{Act: maze.Lap}}} {
		if walk, err := m.Walk(moves); err == nil && !mazetest.Follows(m, walk.Regions) {
			t.Errorf("%v breaks the adjacency: %v", moves, walk)
		}
	}
	if route, err := m.Shortest(); err == nil && !mazetest.Follows(m, route) {
		t.Errorf("the shortest route breaks the adjacency: %v", route)
	}
	m.Grid()
}

func FuzzReadPartition(f *testing.F) {
	f.Add([]byte("3,1\n1,2,3,4\n" + quarters))
	f.Add([]byte("7,7\n-8,0,0,4,32,5\n4,0,2.5,16,32,5"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := maze.ReadPartition(maze.Builtin("ant-fall"), bytes.NewReader(data), "p"); err == nil {
			checkWalks(t, m)
		}
	})
}

func FuzzReadWorld(f *testing.F) {
	f.Add([]byte(`{"floor":[0,0,9,9],"walls":[[1,1,2,2.3]],"pits":[[0,5,9,6]],"block":[3,2,4,3],"start":[0,0],"goal":[9,9],"cell":0.5}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		world, err := maze.ReadWorld(bytes.NewReader(data), "w")
		if err != nil {
			return
		}
		m, err := maze.NewMap(world, []maze.Region{{Box: maze.Box{0, 0, 3.3, 5.5}}, {Box: world.Floor}}, "p")
		if err != nil {
			t.Fatal(err)
		}
		checkWalks(t, m)
	})
}
