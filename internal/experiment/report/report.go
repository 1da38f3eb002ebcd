// Package report turns sweeps' folders into tables and plots.
package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/reseed/reseed/internal/experiment"
	"github.com/reseed/reseed/runtime/evaluate"
)

// A Report has a table for each experiment that the sweeps set out to do.
type Report struct{ tables []*table }

type table struct {
	experiment.Experiment
	rows []*row
}

// A row is the runs that differ only in their seed, or in their partition.
type row struct {
	name    string
	run     experiment.Run
	planned map[string]bool
	results []*experiment.Result
}

// Collect reads the folders of a sweep's shards. A run that several of them hold counts once.
func Collect(folders ...experiment.Folder) (*Report, error) {
	var entries []experiment.Entry
	for _, folder := range folders {
		plans, err := folder.Plans()
		if err != nil {
			return nil, err
		}
		for _, plan := range plans {
			entries = append(entries, plan.Entries...)
		}
	}
	r, rows := &Report{}, map[[3]string]*row{}
	for _, e := range experiment.Catalog() {
		r.tables = append(r.tables, &table{Experiment: e})
	}
	for _, entry := range entries {
		key := [3]string{entry.Experiment, entry.Row, entry.Run.Variant()}
		if rows[key] == nil {
			rows[key] = &row{name: entry.Row, run: entry.Run, planned: map[string]bool{}}
			t := r.table(entry.Experiment)
			t.rows = append(t.rows, rows[key])
		}
		if err := rows[key].add(entry.Run, folders); err != nil {
			return nil, err
		}
	}
	r.tables = slices.DeleteFunc(r.tables, func(t *table) bool { return t.rows == nil })
	for _, t := range r.tables {
		slices.SortStableFunc(t.rows, func(a, b *row) int {
			return cmp.Or(cmp.Compare(a.run.World, b.run.World), cmp.Compare(t.place(a), t.place(b)))
		})
	}
	return r, nil
}

// table finds an experiment's table, or starts one for a file of runs.
func (r *Report) table(name string) *table {
	if i := slices.IndexFunc(r.tables, func(t *table) bool { return t.Name == name }); i >= 0 {
		return r.tables[i]
	}
	t := &table{Experiment: experiment.Experiment{Name: name, Title: name}}
	r.tables = append(r.tables, t)
	return t
}

// place is a row's index in the catalog, or -1.
func (t *table) place(r *row) int {
	return slices.IndexFunc(t.Rows, func(listed experiment.Row) bool { return listed.Name == r.name })
}

func (t *table) finished() []*row {
	return slices.DeleteFunc(slices.Clone(t.rows), func(r *row) bool { return r.results == nil })
}

func (t *table) published(r *row) (experiment.Figure, bool) {
	if i := t.place(r); i >= 0 {
		return t.Rows[i].Published(r.run.World)
	}
	return experiment.Figure{}, false
}

func (r *row) add(run experiment.Run, folders []experiment.Folder) error {
	if r.planned[run.Name()] {
		return nil
	}
	r.planned[run.Name()] = true
	for _, folder := range folders {
		if result, err := folder.Result(run); err != nil {
			return err
		} else if result != nil {
			r.results = append(r.results, result)
			break
		}
	}
	return nil
}

// A measure picks a share out of a result, or nil.
type measure func(*experiment.Result) *float64

func shortAnswers(r *experiment.Result) *float64 { return cmp.Or(r.Short, &evaluate.Report{}).Answer }
func longAnswers(r *experiment.Result) *float64  { return cmp.Or(r.Long, &evaluate.Report{}).Answer }
func longStates(r *experiment.Result) *float64   { return cmp.Or(r.Long, &evaluate.Report{}).State }

func answersAt(actions int) measure {
	return func(r *experiment.Result) *float64 {
		return cmp.Or(r.Short.ByLength[actions].Answer, r.Long.ByLength[actions].Answer)
	}
}

// overSeeds gives a measure's mean and standard error in percent, and the number of seeds that have it.
func (r *row) overSeeds(m measure) (figure experiment.Figure, seeds int) {
	var values []float64
	for _, result := range r.results {
		if share := m(result); share != nil {
			values = append(values, 100**share)
		}
	}
	return summarise(values), len(values)
}

// summarise leaves the error of a single value at zero.
func summarise(values []float64) (figure experiment.Figure) {
	n, squares := float64(len(values)), 0.0
	for _, value := range values {
		figure.Mean += value
	}
	figure.Mean /= max(n, 1)
	for _, value := range values {
		squares += (value - figure.Mean) * (value - figure.Mean)
	}
	if n > 1 {
		figure.Error = math.Sqrt(squares / (n - 1) / n)
	}
	return figure
}
