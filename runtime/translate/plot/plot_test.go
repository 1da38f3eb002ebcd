package plot

import (
	"bytes"
	"fmt"
	"image/png"
	"testing"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/envs/maze/mazetest"
)

func TestPNG(t *testing.T) {
	m := mazetest.Demo(t, "ant-fall", "demo-1")
	walk, err := m.Walk([]maze.Move{{Act: maze.Push}})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := PNG(&file, m, walk); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	c := canvas{m: m, scale: longerSide / 32.0, left: border}
	for p, want := range map[maze.Point]string{
		{3, 3}: onRoute, {3, 30}: offRoute, {3, 18}: pitColour, {23, 18}: blockColour, {5, 0.25}: routeColour,
	} {
		x, y := c.pixel(p)
		r, g, b, _ := picture.At(int(x), int(y)).RGBA()
		if got := fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8); got != want {
			t.Errorf("at %v: got %s, want %s", p, got, want)
		}
	}
	if err := PNG(&file, m, maze.Walk{Regions: []int{1, 99, 2}}); err != nil {
		t.Errorf("an LLM's route with a region that is not there: %v", err)
	}
}
