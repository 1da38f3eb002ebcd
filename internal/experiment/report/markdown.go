package report

import (
	"fmt"
	"math/bits"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/reseed/reseed/internal/experiment"
	"github.com/reseed/reseed/internal/experiment/incontext"
	"github.com/reseed/reseed/runtime/evaluate"
)

const legend = `Scores are exact matches in percent, by the number of actions: the mean ± its standard error over the seeds.
Tests are episodes of each length, and a refused one counts as wrong. The paper's figures are from a pretrained GPT-2,
2^18 episodes and five seeds. HOUSE is a reconstruction, so only the gaps between its rows compare with the paper's.
`

const none = "-"

var worldTitles = map[string]string{"abcds": "ABCDs", "cubes": "CUBES", "house": "HOUSE"}

// Markdown returns the tables, each followed by those of the plots that belong to it.
func (r *Report) Markdown(plots []Plot) string {
	var text strings.Builder
	explained := ""
	for _, t := range r.tables {
		explanation, cells := legend, t.cells
		if t.isStudy() {
			explanation, cells = studyLegend, t.studyCells
		}
		fmt.Fprintf(&text, "\n## %s\n\n", escape(t.Title))
		if explanation != explained {
			explained = explanation
			text.WriteString(explanation + "\n")
		}
		writeTable(&text, cells())
		for _, plot := range plots {
			if plot.experiment == t.Name {
				fmt.Fprintf(&text, "\n![%s](%s)\n", escape(plot.title), &url.URL{Path: filepath.ToSlash(plot.Path)})
			}
		}
	}
	return strings.TrimPrefix(text.String(), "\n")
}

func (t *table) cells() [][]string {
	cells := [][]string{{"World", "Model", "Backbone", "Budget", "Seeds", "Tests", "Refused", "Answer, 1-5", "Answer, 6-10", "Last state, 6-10", "Paper, 6-10"}}
	for i, r := range t.rows {
		world := worldTitles[r.run.World]
		cells = append(cells, []string{
			world, r.name, r.backbone(), r.budget(), r.progress(), fmt.Sprint(r.run.Tests), r.refused(),
			r.score(shortAnswers), r.score(longAnswers), r.score(longStates), quote(t.published(r)),
		})
		if i+1 < len(t.rows) && t.rows[i+1].run.World == r.run.World {
			continue
		}
		for _, listed := range t.Rows {
			if listed.Quoted() {
				cells = append(cells, []string{
					world, "in context", listed.Name, "the paper's run", none, none, none, none, none, none, quote(listed.Published(r.run.World)),
				})
			}
		}
	}
	return cells
}

func (r *row) progress() string {
	if len(r.results) < len(r.planned) {
		return fmt.Sprintf("%d of %d", len(r.results), len(r.planned))
	}
	return fmt.Sprint(len(r.planned))
}

func (r *row) backbone() string {
	if r.run.LLM != nil {
		return r.run.LLM.Model
	}
	text := filepath.Base(r.run.Train.Backbone) + ", pretrained"
	if r.run.Train.Backbone == experiment.Tiny {
		text = "tiny, from scratch"
	}
	if len(r.results) > 0 && r.results[0].Training != nil {
		text += fmt.Sprintf(", %.2fM", float64(r.results[0].Training.Parameters)/1e6)
	}
	return text
}

func (r *row) budget() string {
	if endpoint := r.run.LLM; endpoint != nil {
		return fmt.Sprint(incontext.ExampleCount, " examples", sampling(endpoint))
	}
	return fmt.Sprintf("%s, %s episodes, %s mix", r.schedule(), powerOfTwo(r.run.Train.Episodes), r.run.Train.Mix)
}

func sampling(endpoint *experiment.Endpoint) (text string) {
	if endpoint.Temperature != nil {
		text += fmt.Sprint(", temperature ", *endpoint.Temperature)
	}
	if endpoint.MaxTokens > 0 {
		text += fmt.Sprintf(", %d tokens", endpoint.MaxTokens)
	}
	return text
}

func (r *row) schedule() string {
	text := "until converged"
	if steps := r.run.Train.Steps; steps > 0 {
		text = fmt.Sprint(steps, " steps")
	}
	if r.run.Train.Preset == experiment.Paper {
		text = "paper's settings, " + text
	}
	return text
}

func powerOfTwo(n int) string {
	if bits.OnesCount(uint(n)) == 1 {
		return fmt.Sprint("2^", bits.TrailingZeros(uint(n)))
	}
	return fmt.Sprint(n)
}

func (r *row) refused() string {
	if r.results == nil {
		return none
	}
	refused := 0
	for _, result := range r.results {
		for _, scores := range []*evaluate.Report{result.Short, result.Long} {
			if scores != nil {
				refused += scores.Refused
			}
		}
	}
	return fmt.Sprint(refused)
}

func (r *row) score(m measure) string {
	figure, seeds := r.overSeeds(m)
	if figure.Mean < 100 { // an imperfect score is never rounded up to a perfect one
		figure.Mean = min(figure.Mean, 99.9)
	}
	if seeds == 1 {
		return fmt.Sprintf("%.1f", figure.Mean)
	}
	return quote(figure, seeds > 0)
}

func quote(figure experiment.Figure, exists bool) string {
	if !exists {
		return none
	}
	return fmt.Sprintf("%.1f ± %.1f", figure.Mean, figure.Error)
}

// writeTable leaves out the columns that have nothing in them.
func writeTable(text *strings.Builder, cells [][]string) {
	lines := make([]string, len(cells)+1)
	for column := range cells[0] {
		if !slices.ContainsFunc(cells[1:], func(row []string) bool { return row[column] != none }) {
			continue
		}
		lines[0], lines[1] = lines[0]+"| "+cells[0][column]+" ", lines[1]+"|---"
		for i, row := range cells[1:] {
			lines[i+2] += "| " + escape(row[column]) + " "
		}
	}
	text.WriteString(strings.Join(lines, "|\n") + "|\n")
}

// escape keeps a name that a user or an endpoint chose from acting as Markdown, or on a terminal.
func escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if !unicode.IsPrint(r) {
			r = ' '
		} else if strings.ContainsRune("\\|<>[]*_`~&$", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
