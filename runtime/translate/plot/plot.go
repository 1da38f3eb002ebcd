// Package plot draws a map, its regions and a route through them.
package plot

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/font/gofont/goregular"

	"github.com/reseed/reseed/envs/maze"
)

// In pixels.
const (
	longerSide = 720
	border     = 48
	captionRow = 20
)

const (
	ink         = "#22272e"
	routeColour = "#d1352b"
	onRoute     = "#cfe3f7"
	offRoute    = "#f6f7f9"
	wallColour  = "#59606b"
	pitColour   = "#15181d"
	blockColour = "#d99a3d"
)

type canvas struct {
	*gg.Context
	m           *maze.Map
	scale, left float64
	rooms       map[int]maze.Box // where each region's number goes
}

// PNG draws a walk on its map. A walk with no path is drawn as dashes from region to region, and an empty one
// leaves the map alone.
func PNG(w io.Writer, m *maze.Map, walk maze.Walk) error {
	floor := m.World.Floor
	width, height := floor[2]-floor[0], floor[3]-floor[1]
	scale := longerSide / max(width, height)
	across := max(width*scale, longerSide*3/4)
	c := canvas{
		Context: gg.NewContext(int(across)+2*border, int(height*scale)+2*border+2*captionRow),
		m:       m, scale: scale, left: border + (across-width*scale)/2, rooms: m.Rooms(),
	}
	if err := c.LoadFontFaceFromBytes(goregular.TTF, 14); err != nil {
		return err
	}
	c.SetHexColor("#ffffff")
	c.Clear()
	c.drawRegions(walk.Regions)
	c.drawObstacles(walk.Block)
	c.drawWalk(walk)
	c.drawSpot(*m.World.Start, routeColour)
	c.drawSpot(*m.World.Goal, "#f2c511")
	c.drawLabels(walk.Regions)
	return c.EncodePNG(w)
}

func (c canvas) pixel(p maze.Point) (x, y float64) {
	floor := c.m.World.Floor
	return math.Round(c.left + (p[0]-floor[0])*c.scale), math.Round(border + (floor[3]-p[1])*c.scale)
}

func (c canvas) rectangle(b maze.Box, colour string) {
	floor := c.m.World.Floor
	x0, y0 := c.pixel(maze.Point{max(b[0], floor[0]), min(b[3], floor[3])})
	x1, y1 := c.pixel(maze.Point{min(b[2], floor[2]), max(b[1], floor[1])})
	if c.SetHexColor(colour); x0 < x1 && y0 < y1 {
		c.DrawRectangle(x0, y0, x1-x0, y1-y0)
	}
}

func (c canvas) drawRegions(route []int) {
	// Backwards, since the lowest number owns an overlap.
	for i, region := range slices.Backward(c.m.Regions) {
		c.rectangle(region.Box, regionColour(i+1, route))
		c.FillPreserve()
		c.SetHexColor("#8a93a0")
		c.Stroke()
	}
}

func regionColour(region int, route []int) string {
	if slices.Contains(route, region) {
		return onRoute
	}
	return offRoute
}

func (c canvas) drawObstacles(block *maze.Box) {
	for _, pit := range c.m.World.Pits {
		c.rectangle(pit, pitColour)
		c.Fill()
	}
	for _, wall := range c.m.World.Walls {
		c.rectangle(wall, wallColour)
		c.Fill()
	}
	if first := c.m.World.Block; first != nil {
		if block == nil {
			block = first
		}
		c.rectangle(*block, blockColour)
		c.Fill()
		c.SetLineWidth(3)
		c.rectangle(*first, blockColour)
		c.Stroke()
	}
	c.SetLineWidth(2)
	c.rectangle(c.m.World.Floor, ink)
	c.Stroke()
}

func (c canvas) drawWalk(walk maze.Walk) {
	path := walk.Path
	if path == nil {
		c.SetDash(8, 6)
		defer c.SetDash()
		for _, region := range walk.Regions {
			if room, shown := c.rooms[region]; shown {
				path = append(path, room.Centre())
			}
		}
	}
	c.SetHexColor(routeColour)
	c.SetLineWidth(3)
	for i := 1; i < len(path); i++ {
		x0, y0 := c.pixel(path[i-1])
		x1, y1 := c.pixel(path[i])
		c.DrawLine(x0, y0, x1, y1)
		c.Stroke()
		angle := math.Atan2(y1-y0, x1-x0)
		x1, y1 = x0+0.7*(x1-x0), y0+0.7*(y1-y0) // short of the end, where a number may stand
		c.MoveTo(x1, y1)
		for _, barb := range []float64{angle - 0.4, angle + 0.4} {
			c.LineTo(x1-15*math.Cos(barb), y1-15*math.Sin(barb))
		}
		c.Fill()
	}
}

func (c canvas) drawSpot(p maze.Point, colour string) {
	x, y := c.pixel(p)
	c.DrawCircle(x, y, 7)
	c.SetHexColor(colour)
	c.FillPreserve()
	c.SetHexColor(ink)
	c.SetLineWidth(1)
	c.Stroke()
}

func (c canvas) drawLabels(route []int) {
	for region, box := range c.rooms {
		label := strconv.Itoa(region)
		if width, height := c.MeasureString(label); width < (box[2]-box[0])*c.scale && height < (box[3]-box[1])*c.scale {
			x, y := c.pixel(box.Centre())
			c.DrawRectangle(x-width/2-1, y-height/2, width+2, height)
			c.SetHexColor(regionColour(region, route))
			c.Fill()
			c.SetHexColor(ink)
			c.DrawStringAnchored(label, x, y, 0.5, 0.35)
		}
	}
	c.SetHexColor(ink)
	floor := c.m.World.Floor
	left, bottom := c.pixel(maze.Point{floor[0], floor[1]})
	right, top := c.pixel(maze.Point{floor[2], floor[3]})
	c.DrawStringAnchored(fmt.Sprint(floor[0]), left, bottom+captionRow+2, 0.5, 0)
	c.DrawStringAnchored(fmt.Sprint(floor[2]), right, bottom+captionRow+2, 0.5, 0)
	c.DrawStringAnchored(fmt.Sprint(floor[1]), left-12, bottom, 1, 0.35)
	c.DrawStringAnchored(fmt.Sprint(floor[3]), left-12, top, 1, 0.35)
	title := fmt.Sprintf("%s, %d regions (red: start, yellow: goal)", c.m.World.Name, len(c.m.Regions))
	c.DrawStringAnchored(title, float64(c.Width())/2, border/2, 0.5, 0.35)
	caption := strings.ReplaceAll(strings.Trim(fmt.Sprint(route), "[]"), " ", " → ")
	lines := c.WordWrap(caption, float64(c.Width()-2*border))
	if len(lines) > 2 {
		lines = []string{lines[0], lines[1] + " …"}
	}
	for i, line := range lines {
		c.DrawStringAnchored(line, float64(c.Width())/2, bottom+border+float64(i*captionRow), 0.5, 0)
	}
}
