package language

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
)

// largestTable bounds the cells of a table that yields rules.
const largestTable = 1 << 20

// A table counts how often two things occur together: the key is a row and a column.
type table map[[2]int32]int

// A hole is an empty cell of a table, with the evidence that it is empty by rule.
type hole struct {
	row, column int32
	evidence    float64
}

// An exclusion lists the columns of one row's holes.
type exclusion struct {
	Refused []int32 `json:"refused,omitempty"`
	Doubted []int32 `json:"doubted,omitempty"`
}

func exclude(row []hole, refuse float64) (e exclusion) {
	for _, h := range row {
		if h.evidence >= refuse {
			e.Refused = append(e.Refused, h.column)
		} else {
			e.Doubted = append(e.Doubted, h.column)
		}
	}
	return e
}

// byRow yields ordered holes one row at a time.
func byRow(holes []hole) iter.Seq[[]hole] {
	return func(yield func([]hole) bool) {
		for from, to := 0, 1; to <= len(holes); to++ {
			if to == len(holes) || holes[to].row != holes[from].row {
				if !yield(holes[from:to]) {
					return
				}
				from = to
			}
		}
	}
}

func (t table) singletons() (cells int) {
	for _, count := range t {
		if count == 1 {
			cells++
		}
	}
	return cells
}

// A margin sums up one row or column.
type margin struct {
	id, index int32
	total     int
	rarest    int     // the least count above zero
	lift      float64 // the least ratio of a count to what chance gives, and 1 at most
	columns   bitset  // of a row: where it has counts; of a column: the same for all its rows
}

// holes returns the empty cells that have at least the given evidence, in order.
func (t table) holes(least float64) []hole {
	rows, columns, total := t.margins()
	if cells := len(rows) * len(columns); cells == len(t) || cells > largestTable {
		return nil
	}
	for _, margins := range [2]map[int32]*margin{rows, columns} {
		for _, m := range margins {
			m.columns = newBitset(len(columns))
		}
	}
	for cell, count := range t {
		row, column := rows[cell[0]], columns[cell[1]]
		lift := float64(count) / byChance(row, column, total)
		row.lift, column.lift = min(row.lift, lift), min(column.lift, lift)
		row.columns.add(int(column.index))
	}
	for cell := range t {
		columns[cell[1]].columns.unite(rows[cell[0]].columns)
	}
	var holes []hole
	orderedColumns := inOrder(columns)
	for _, row := range inOrder(rows) {
		for _, column := range orderedColumns {
			if row.columns.has(int(column.index)) {
				continue
			}
			// Where another cell of the row or column is far rarer than chance, this one may be too.
			evidence := byChance(row, column, total) * min(row.lift, column.lift)
			// Rare words give chance little to go on, but it tells if the row and the column
			// have nothing at all to do with each other.
			if apart := logChoose(row.rarest, column.rarest); apart >= least && row.columns.countShared(column.columns) == 0 {
				evidence = max(evidence, apart)
			}
			if evidence >= least {
				holes = append(holes, hole{row.id, column.id, evidence})
			}
		}
	}
	return holes
}

func (t table) margins() (rows, columns map[int32]*margin, total int) {
	rows, columns = map[int32]*margin{}, map[int32]*margin{}
	for cell, count := range t {
		total += count
		for axis, margins := range [2]map[int32]*margin{rows, columns} {
			m := margins[cell[axis]]
			if m == nil {
				m = &margin{id: cell[axis], index: int32(len(margins)), rarest: count, lift: 1}
				margins[m.id] = m
			}
			m.total, m.rarest = m.total+count, min(m.rarest, count)
		}
	}
	return rows, columns, total
}

func inOrder(margins map[int32]*margin) []*margin {
	return slices.SortedFunc(maps.Values(margins), func(a, b *margin) int { return cmp.Compare(a.id, b.id) })
}

func byChance(row, column *margin, total int) float64 {
	return float64(row.total) * float64(column.total) / float64(total)
}

// logChoose returns the evidence that groups of a and b cases did not part cleanly by chance.
func logChoose(a, b int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	return logFactorial(a+b) - logFactorial(a) - logFactorial(b)
}
