package report

import (
	"fmt"
	"image/color"
	"io"
	"os"
	"path/filepath"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/reseed/reseed/internal/atomicfile"
	"github.com/reseed/reseed/internal/experiment"
)

// A Plot is a picture that Draw wrote.
type Plot struct {
	Path              string
	experiment, title string
}

// A picture is a grid of panels that share a legend.
type picture struct {
	name, title string
	panels      [][]*plot.Plot
	legend      plot.Legend
	legendWidth vg.Length
}

// Draw writes the plots of the experiments that have any, as PNG files in a folder.
func (r *Report) Draw(folder string) (plots []Plot, err error) {
	for _, t := range r.tables {
		pictures, err := t.pictures()
		if err != nil {
			return nil, err
		}
		for _, p := range pictures {
			path := filepath.Join(folder, p.name+".png")
			if err := os.MkdirAll(folder, 0o777); err != nil {
				return nil, err
			}
			if err := atomicfile.Write(path, p.write); err != nil {
				return nil, err
			}
			plots = append(plots, Plot{path, t.Name, p.title})
		}
	}
	return plots, nil
}

func (t *table) pictures() ([]*picture, error) {
	if t.Name == experiment.Figure3 {
		return t.figure3()
	} else if t.isStudy() {
		return t.studyPictures()
	}
	return nil, nil
}

// newPicture numbers the files of an experiment that was run in several ways.
func (t *table) newPicture(index int, title string) *picture {
	p := &picture{name: t.Name, title: title, legend: plot.NewLegend()}
	if index > 0 {
		p.name = fmt.Sprintf("%s-%d", t.Name, index+1)
	}
	p.legend.Top, p.legend.Left, p.legend.Padding, p.legend.ThumbnailWidth = true, true, 4, 28
	return p
}

func (p *picture) addLegend(label string, sample pen) {
	const margins, longest = 16, 60
	label = fmt.Sprintf("%.*s", longest, label)
	p.legend.Add(label, sample)
	p.legendWidth = max(p.legendWidth, p.legend.TextStyle.Width(label)+p.legend.ThumbnailWidth+margins)
}

func (p *picture) write(w io.Writer) error {
	const panelWidth, panelHeight, heading, gap = 320, 200, 30, 12
	rows, columns := len(p.panels), len(p.panels[0])
	image := vgimg.NewWith(vgimg.UseWH(vg.Length(columns*panelWidth)+p.legendWidth, vg.Length(rows*panelHeight+heading)), vgimg.UseDPI(120))
	whole := draw.New(image)
	style := p.panels[0][0].Title.TextStyle
	style.Font.Size = 14
	whole.FillText(style, vg.Point{X: whole.Center().X, Y: whole.Max.Y - gap/2}, p.title)
	tiles := draw.Tiles{Rows: rows, Cols: columns, PadX: gap, PadY: gap, PadLeft: gap / 2, PadRight: gap, PadBottom: gap / 2}
	for i, row := range plot.Align(p.panels, tiles, draw.Crop(whole, 0, -p.legendWidth, 0, -heading)) {
		for j, canvas := range row {
			p.panels[i][j].Draw(canvas)
		}
	}
	p.legend.Draw(draw.Crop(whole, vg.Length(columns*panelWidth), 0, 0, -heading-gap))
	_, err := vgimg.PngCanvas{Canvas: image}.WriteTo(w)
	return err
}

// newPanel has a y axis from 0 to top, and a tick for each of the labels.
func newPanel(title, x, y string, top float64, ticks plot.ConstantTicks) *plot.Plot {
	panel := plot.New()
	panel.Title.Text, panel.X.Label.Text, panel.Y.Label.Text = title, x, y
	panel.X.Tick.Marker, panel.X.Min, panel.X.Max = ticks, ticks[0].Value-0.4, ticks[len(ticks)-1].Value+0.4
	var quarters plot.ConstantTicks
	for i := range 5 {
		quarters = append(quarters, plot.Tick{Value: top * float64(i) / 4, Label: fmt.Sprint(top * float64(i) / 4)})
	}
	panel.Y.Tick.Marker, panel.Y.Min, panel.Y.Max = quarters, 0, top
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 225}
	panel.Add(grid)
	return panel
}

// A series is means with their errors.
type series struct {
	plotter.XYs
	plotter.YErrors
}

func (s *series) add(x float64, figure experiment.Figure) {
	s.XYs = append(s.XYs, plotter.XY{X: x, Y: figure.Mean})
	s.YErrors = append(s.YErrors, struct{ Low, High float64 }{figure.Error, figure.Error})
}

// A pen is how a series looks. It is also its sample in a legend.
type pen struct {
	line  draw.LineStyle
	glyph draw.GlyphStyle
}

func newPen(c color.Color, shape draw.GlyphDrawer) pen {
	return pen{draw.LineStyle{Color: c, Width: 1.5}, draw.GlyphStyle{Color: c, Radius: 3, Shape: shape}}
}

func (p pen) Thumbnail(c *draw.Canvas) {
	(&plotter.Line{LineStyle: p.line}).Thumbnail(c)
	c.DrawGlyph(p.glyph, c.Center())
}

func (p pen) plot(panel *plot.Plot, s series) error {
	if len(s.XYs) == 0 {
		return nil
	}
	bars, err := plotter.NewYErrorBars(s)
	if err != nil {
		return err
	}
	bars.Color = p.glyph.Color
	panel.Add(&plotter.Line{XYs: s.XYs, LineStyle: p.line}, bars, &plotter.Scatter{XYs: s.XYs, GlyphStyle: p.glyph})
	return nil
}
