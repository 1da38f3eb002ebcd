// Package mazetest finds the partitions that tests run on.
package mazetest

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/reseed/reseed/envs/maze"
)

func fromRoot(path string) string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(self), "../../..", path)
}

// Fixtures returns testdata/maze.
func Fixtures() fs.FS { return os.DirFS(fromRoot("testdata/maze")) }

// Paper returns the folder of the paper's partitions, which are not ours to publish, or nil if it is not beside
// the checkout. Tests check them as well as the demos, never in their place.
func Paper() fs.FS {
	folder := fromRoot("../shared/data/maze")
	if _, err := os.Stat(folder); err != nil {
		return nil
	}
	return os.DirFS(folder)
}

// Read lays a partition file over a world.
func Read(t testing.TB, world *maze.World, folder fs.FS, name string) *maze.Map {
	t.Helper()
	file, err := folder.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	m, err := maze.ReadPartition(world, file, name)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// Demo returns a built-in world with one of its own partitions.
func Demo(t testing.TB, world, name string) *maze.Map {
	t.Helper()
	m, err := maze.Demo(world, name)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// Office returns a map that is not built in, whose block is pushed east.
func Office(t testing.TB) *maze.Map {
	t.Helper()
	file, err := Fixtures().Open("office.json")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	world, err := maze.ReadWorld(file, "office.json")
	if err != nil {
		t.Fatal(err)
	}
	return Read(t, world, Fixtures(), "office.csv")
}

// Follows reports whether a route begins at the start and goes only from neighbour to neighbour.
func Follows(m *maze.Map, route []int) bool {
	neighbours := m.Adjacency(true)
	for i := 1; i < len(route); i++ {
		if !slices.Contains(neighbours[route[i-1]], route[i]) {
			return false
		}
	}
	return len(route) > 0 && route[0] == m.StartRegion()
}
