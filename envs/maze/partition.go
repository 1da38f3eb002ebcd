package maze

import (
	"embed"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A Region is one box of a partition. Regions are numbered from 1 in the order of their file.
type Region struct {
	Box  Box
	Top  float64 // the upper bound of z, or 0 for a flat box
	Line int     // in its file
}

// Demos names the partitions that come with each built-in world, from coarse to fine. They are this project's
// own, not what an agent learned.
var Demos = []string{"demo-1", "demo-2", "demo-3", "demo-4"}

//go:embed demo
var demoFiles embed.FS

// Demo returns a built-in world with one of Demos.
func Demo(world, name string) (*Map, error) {
	file, err := demoFiles.Open("demo/" + world + "-" + strings.TrimPrefix(name, "demo-") + ".csv")
	if err != nil {
		return nil, fmt.Errorf("the world %s has no partition %s", world, name)
	}
	defer file.Close()
	return ReadPartition(Builtin(world), file, name)
}

// A row is a line of numbers.
type row struct {
	line    int
	numbers []float64
	whole   bool // no number has a decimal point
}

// ReadPartition lays a partition file over a world. It reads STAR's three layouts: boxes alone, boxes after a
// line of visit counts, and boxes after a line "step,counter" and a line of visit figures. A box is all its
// lower bounds, then all its upper bounds, in two or three dimensions. Errors call the input name.
func ReadPartition(w *World, r io.Reader, name string) (*Map, error) {
	data, err := readText(r, name)
	if err != nil {
		return nil, err
	}
	rows, err := parseRows(string(data), name)
	if err != nil {
		return nil, err
	}
	switch {
	case len(rows) == 0:
		return nil, fmt.Errorf("%s has no boxes", name)
	case len(rows) > 2 && len(rows[0].numbers) == 2 && len(rows[1].numbers) == len(rows)-2:
		return layRows(w, rows[2:], name)
	case len(rows) > 1 && len(rows[0].numbers) == len(rows)-1:
		return layAfterVisits(w, rows, name)
	}
	return layRows(w, rows, name)
}

// layAfterVisits reads a file whose first row has one number for each other row. In a short file that row
// can also be a box, whole or broken, and taking one for the other would renumber every region.
func layAfterVisits(w *World, rows []row, name string) (*Map, error) {
	first := rows[0]
	rest, err := layRows(w, rows[1:], name)
	if err != nil || len(first.numbers) > len(rows[1].numbers)+1 {
		return rest, err
	}
	bounds := w.Floor
	for _, region := range rest.Regions {
		bounds = bounds.union(region.Box)
	}
	region, err := first.region(len(rows[1].numbers))
	region.Box[0], region.Box[2] = region.Box[0]+rest.Shift, region.Box[2]+rest.Shift
	fits := err == nil && (bounds.contains(region.Box) || !first.whole)
	_, gap := rest.Gap()
	switch {
	case fits && (gap || !first.whole):
		return layRows(w, rows, name)
	case !fits && !gap:
		return rest, nil
	}
	return nil, fmt.Errorf("%s:%d: this could be a box or the visit counts of the %d boxes below; "+
		"delete it if it is counts, or write it as %d bounds with decimal points, such as 8.0",
		name, first.line, len(rest.Regions), len(rows[1].numbers))
}

func layRows(w *World, rows []row, name string) (*Map, error) {
	if len(rows) > MaxRegions {
		return nil, fmt.Errorf("%s:%d: the limit is %d regions", name, rows[MaxRegions].line, MaxRegions)
	}
	widths := map[int]int{}
	for _, row := range rows {
		widths[len(row.numbers)]++
	}
	width := 4
	if widths[6] > widths[4] {
		width = 6
	}
	regions := make([]Region, len(rows))
	// From the end, since a visit line only looks like a broken box when a line below it is at fault.
	for i, row := range slices.Backward(rows) {
		var err error
		if regions[i], err = row.region(width); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, row.line, err)
		}
	}
	return NewMap(w, regions, name)
}

func (r row) region(width int) (Region, error) {
	n := r.numbers
	if len(n) != width {
		form := map[int]string{4: "x0,y0,x1,y1", 6: "x0,y0,z0,x1,y1,z1"}[width]
		return Region{}, fmt.Errorf("found %d numbers, but a box is %s, and a line of visits has one for each box", len(n), form)
	}
	low, high := n[:width/2], n[width/2:]
	for axis := range low {
		if low[axis] >= high[axis] {
			return Region{}, fmt.Errorf("%c runs from %g to %g, but a box gives its lower bounds, then greater upper bounds",
				"xyz"[axis], low[axis], high[axis])
		}
	}
	region := Region{Box: Box{low[0], low[1], high[0], high[1]}, Line: r.line}
	if width == 6 {
		region.Top = high[2]
	}
	return region, nil
}

func parseRows(text, name string) (rows []row, err error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "−", "-").Replace(norm.NFKC.String(text))
	for i, line := range strings.Split(text, "\n") {
		fields := splitFields(cutComment(line))
		if len(fields) == 0 || len(rows) == 0 && namesBounds(fields) {
			continue
		}
		r := row{line: i + 1, whole: true}
		for _, field := range fields {
			number, err := strconv.ParseFloat(field, 64)
			if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
				return nil, fmt.Errorf("%s:%d: %.40q is not a number; a line is a box such as 0,0,8,8, "+
					"a header such as x0,y0,x1,y1, or a comment after #", name, r.line, field)
			}
			r.numbers, r.whole = append(r.numbers, number), r.whole && !strings.Contains(field, ".")
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// cutComment leaves a spreadsheet's error in place: as a comment it would drop a box and renumber the rest.
func cutComment(line string) string {
	before, comment, _ := strings.Cut(line, "#")
	for _, failure := range [...]string{"N/A", "REF!", "DIV/0!", "VALUE!", "NUM!", "NAME?", "NULL!"} {
		if strings.HasPrefix(comment, failure) {
			return line
		}
	}
	return before
}

// splitFields parts a line at commas, or at semicolons, tabs or spaces as a spreadsheet or NumPy writes it.
func splitFields(line string) []string {
	var fields []string
	switch line = strings.TrimSpace(line); {
	case strings.Contains(line, ";"):
		fields = strings.Split(strings.ReplaceAll(line, ",", "."), ";")
	case strings.Contains(line, ","):
		fields = strings.Split(line, ",")
	default:
		fields = strings.Fields(line)
	}
	for i, field := range fields {
		fields[i] = strings.Trim(strings.TrimSpace(field), `"`)
	}
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// namesBounds reports whether fields are column names in the order of a box. Any other header may mean
// another order, such as xmin,xmax,ymin,ymax, or a width and a height.
func namesBounds(fields []string) bool {
	names := strings.ToLower(strings.Join(fields, ","))
	if !strings.Contains(names, "x") {
		return false
	}
	axes := regexp.MustCompile(`min|max|lower|upper|low|high|inf|sup|start|end|[ _\d]`).ReplaceAllString(names, "")
	return axes == "x,y,x,y" || axes == "x,y,z,x,y,z"
}
