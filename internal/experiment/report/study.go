package report

import (
	"cmp"
	"fmt"
	"image/color"
	"path/filepath"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reseed/reseed/internal/experiment"
	"github.com/reseed/reseed/runtime/translate/study"
)

const studyLegend = `Scores are G-BLEU on partitions I to IV: the mean ± its standard error over the instructions. An instruction that gets
no route scores 0. The paper's references are unpublished, so its figures compare only roughly.
`

// A wording is the instructions of one table or figure of the paper.
type wording struct {
	name, figure string
	sets         []string
}

var (
	fixed    = wording{"the paper's one", "Table 1", []string{"fixed"}}
	wordings = map[string][]wording{
		experiment.Granularity: {fixed, {"5 of the paper's, 6 model-written", "Figure 2", []string{"table", "extra"}}},
		experiment.Variability: {{"model-written for each partition", "Figure 3", study.Levels}},
		experiment.Mismatch:    {{"model-written for I", "Figure 4", []string{"I"}}, {"model-written for IV", "Figure 5", []string{"IV"}}},
	}
)

// A phase is a part of the route in one world.
type phase struct {
	world, name string
	score       func(study.Row) *float64
	plotted     bool
}

func wholeRoute(r study.Row) *float64 { return &r.GLEU }

var phases = []phase{
	{"ant-maze", "Ant Maze", wholeRoute, true},
	{"ant-fall", "Ant Fall", wholeRoute, false},
	{"ant-fall", "Ant Fall, before the block", func(r study.Row) *float64 { return r.Before }, true},
	{"ant-fall", "Ant Fall, after the block", func(r study.Row) *float64 { return r.After }, true},
}

func (t *table) isStudy() bool { return t.rows[0].run.Study != nil }

// routes returns the row's scores for a wording, on any level.
func (r *row) routes(w wording) (routes []study.Row) {
	for _, result := range r.results {
		routes = append(routes, result.Routes...)
	}
	return slices.DeleteFunc(routes, func(route study.Row) bool { return !slices.Contains(w.sets, route.Set) })
}

func (p phase) overInstructions(routes []study.Row, level string) (figure experiment.Figure, instructions int) {
	var values []float64
	for _, route := range routes {
		if score := p.score(route); score != nil && route.Partition == level {
			values = append(values, *score)
		}
	}
	return summarise(values), len(values)
}

func (r *row) translator() string {
	switch settings := r.run.Study; {
	case r.run.LLM != nil:
		return r.run.LLM.Model + sampling(r.run.LLM)
	case settings.Model.Name != "":
		return fmt.Sprintf("%s, %s %.6s", settings.Translator, filepath.Base(settings.Model.Name), settings.Model.Checksum)
	}
	return r.name
}

func (r *row) partitions() string {
	return filepath.Base(cmp.Or(r.run.Study.Partitions.Name, "demos"))
}

func (t *table) studyCells() [][]string {
	cells := [][]string{slices.Concat([]string{"Instructions", "World", "Translator", "Partitions", "Queries", "No route"}, study.Levels)}
	for _, w := range wordings[t.Name] {
		for _, p := range phases {
			first, title := len(cells), w.figure+": "+w.name
			for _, r := range t.rows {
				if r.run.World == p.world {
					cells = append(cells, slices.Concat([]string{title, p.name, r.translator(), r.partitions(), fmt.Sprint(r.run.Study.Queries)}, p.cells(r.routes(w))))
				}
			}
			if w.figure != fixed.figure || len(cells) == first || p.world == "ant-fall" && p.plotted { // Table 1 has whole routes
				continue
			}
			for _, model := range study.PaperModels {
				line := []string{title, p.name, model + ", in the paper", "the paper's", "4", none}
				for _, level := range study.Levels {
					score, _ := study.PaperScore(model, p.world, level)
					line = append(line, fmt.Sprintf("%.2f", score))
				}
				cells = append(cells, line)
			}
		}
	}
	return cells
}

func (p phase) cells(routes []study.Row) []string {
	refused, queries := 0, 0
	for _, route := range routes {
		refused, queries = refused+route.Refused, queries+route.Runs
	}
	cells := []string{fmt.Sprintf("%d of %d", refused, queries)}
	for _, level := range study.Levels {
		figure, instructions := p.overInstructions(routes, level)
		texts := []string{"not run", fmt.Sprintf("%.2f", figure.Mean), fmt.Sprintf("%.2f ± %.2f", figure.Mean, figure.Error)}
		cells = append(cells, texts[min(instructions, 2)])
	}
	return cells
}

var studyPens = []pen{
	newPen(color.Gray{Y: 110}, draw.CrossGlyph{}), newPen(green, draw.CircleGlyph{}), newPen(orange, draw.BoxGlyph{}),
	newPen(color.RGBA{G: 90, B: 200, A: 255}, draw.PyramidGlyph{}), newPen(color.RGBA{R: 190, G: 80, B: 160, A: 255}, draw.RingGlyph{}),
}

// studyPictures makes a picture for each set of partitions, with a row of panels for each of the paper's figures.
func (t *table) studyPictures() (pictures []*picture, err error) {
	var levels plot.ConstantTicks
	for i, level := range study.Levels {
		levels = append(levels, plot.Tick{Value: float64(i), Label: level})
	}
	for i, rows := range groupBy(t.finished(), func(r *row) string { return r.run.Study.Partitions.Checksum }) {
		pic := t.newPicture(i, fmt.Sprintf("%s (partitions: %s)", t.Title, rows[0].partitions()))
		translators := groupBy(rows, func(r *row) string { return fmt.Sprint(r.translator(), r.run.Study.Queries) })
		for i, rows := range translators {
			pic.addLegend(rows[0].translator(), studyPens[i%len(studyPens)])
		}
		for _, w := range wordings[t.Name] {
			if w.figure == fixed.figure {
				continue
			}
			var panels []*plot.Plot
			for _, p := range phases {
				if !p.plotted {
					continue
				}
				panel := newPanel(p.name, "partition (instructions: "+w.name+")", "G-BLEU", 1, levels)
				for i, rows := range translators {
					beside := 0.06 * (float64(i) - float64(len(translators)-1)/2) // equal scores would hide each other
					if err := studyPens[i%len(studyPens)].plot(panel, p.series(rows, w, beside)); err != nil {
						return nil, err
					}
				}
				panels = append(panels, panel)
			}
			pic.panels = append(pic.panels, panels)
		}
		pictures = append(pictures, pic)
	}
	return pictures, nil
}

func (p phase) series(rows []*row, w wording, beside float64) (s series) {
	for _, r := range rows {
		for x, level := range study.Levels {
			if figure, instructions := p.overInstructions(r.routes(w), level); instructions > 0 && r.run.World == p.world {
				s.add(float64(x)+beside, figure)
			}
		}
	}
	return s
}
