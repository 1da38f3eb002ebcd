package layout

// What a linked token is fed begins with blocks of columns, from which the state head can copy.
const (
	heldBlock    = iota // a slot's values, or the values that a word names
	formerBlock         // the values that a slot lost in the turn before
	symbolsBlock        // every column of the symbols that a slot holds
	// SourceBlocks counts the blocks that other tokens can copy from.
	SourceBlocks

	// Where there are several entities, a slot also has the values that left the world and have not come back.
	firstLostBlock = SourceBlocks
	lastLostBlock  = SourceBlocks + 1
	lostAtBlock    = SourceBlocks + 2 // one for each earlier turn
)

// OwnBlocks counts all those blocks.
func (l *Layout) OwnBlocks() int {
	if l.entities == 1 || l.History == 0 {
		return SourceBlocks
	}
	return lostAtBlock + l.History
}

// An event is what a turn did to a slot's field.
const (
	changed = iota
	gone    // fewer slots have the former value
	came    // more have the new one
	events
)

// After the blocks and an answer's two states come these flags for each field, then a slot's events in each earlier
// turn, then the turn's number.
const (
	ranks = 5 // counts from zero, the last standing for more too

	namedFlag    = events        // the flags before it are the events of the last turn
	alikeBefore  = namedFlag + 1 // how many earlier slots have the same value
	alikeAfter   = alikeBefore + ranks
	filledBefore = alikeAfter + ranks // how many earlier slots are not blank
	filledAfter  = filledBefore + ranks
	fieldFlags   = filledAfter + ranks
)

func (l *Layout) flagsOffset() int {
	if l.AnswerLimit > 0 {
		return (l.OwnBlocks() + 2) * l.Columns
	}
	return l.OwnBlocks() * l.Columns
}

func (l *Layout) eventsOffset() int { return l.flagsOffset() + l.Fields*fieldFlags }

func (l *Layout) numberOffset() int { return l.eventsOffset() + l.History*events }

func (l *Layout) feedWord(refed []float32, symbols []int) {
	for _, symbol := range symbols {
		for _, column := range l.ColumnsOf[symbol] {
			refed[heldBlock*l.Columns+column] = 1
			refed[l.flagsOffset()+l.FieldOf[column]*fieldFlags+namedFlag] = 1
		}
	}
}

// A tally counts each column's holders, then each field's slots that are not blank.
type tally []int

func (l *Layout) count(t tally, state []int32, g int) {
	if column := l.column(state, g); column >= 0 {
		if t[column]++; l.Links.Symbols[column] != Blank {
			t[l.Columns+l.Groups[g].Field]++
		}
	}
}

// feedSlots fills in the slots of the last turn.
func (l *Layout) feedSlots(rows []float32, turns []Turn) {
	tallies := make([]tally, len(turns))
	for t, turn := range turns {
		tallies[t] = make(tally, l.Columns+l.Fields)
		for g := range turn.State {
			l.count(tallies[t], turn.State, g)
		}
	}
	l.feedState(rows, turns[len(turns)-1].State, tallies[len(turns)-1])
	l.feedEvents(rows, turns, tallies)
	if l.OwnBlocks() > SourceBlocks {
		l.feedLosses(rows, tallies)
	}
}

func (l *Layout) feedState(rows []float32, state []int32, all tally) {
	passed := make(tally, len(all))
	for g, group := range l.Groups {
		column := l.column(state, g)
		if column < 0 {
			continue
		}
		refed, filled := rows[group.Row*l.RefedWidth():], l.Columns+group.Field
		refed[heldBlock*l.Columns+column] = 1
		if symbol := l.Links.Symbols[column]; symbol != Blank {
			for _, other := range l.ColumnsOf[symbol] {
				refed[symbolsBlock*l.Columns+other] = 1
			}
		}
		rank := func(flag, n int) { refed[l.flagsOffset()+group.Field*fieldFlags+flag+min(n, ranks-1)] = 1 }
		rank(alikeBefore, passed[column])
		rank(filledBefore, passed[filled])
		l.count(passed, state, g)
		rank(alikeAfter, all[column]-passed[column])
		rank(filledAfter, all[filled]-passed[filled])
	}
}

func (l *Layout) feedEvents(rows []float32, turns []Turn, tallies []tally) {
	for t := range len(turns) - 1 {
		last := t == len(turns)-2
		for g, group := range l.Groups {
			was, is := l.column(turns[t].State, g), l.column(turns[t+1].State, g)
			if was < 0 || is < 0 || was == is {
				continue
			}
			refed := rows[group.Row*l.RefedWidth():]
			if last {
				refed[formerBlock*l.Columns+was] = 1
			}
			for event, happened := range [events]bool{changed: true, gone: tallies[t+1][was] < tallies[t][was], came: tallies[t+1][is] > tallies[t][is]} {
				if happened {
					refed[l.eventsOffset()+t*events+event] = 1
				}
				if happened && last {
					refed[l.flagsOffset()+group.Field*fieldFlags+event] = 1
				}
			}
		}
	}
}

// feedLosses gives every slot the same.
func (l *Layout) feedLosses(rows []float32, tallies []tally) {
	block := func(i int) []float32 { return rows[i*l.Columns:][:l.Columns] }
	now, found := tallies[len(tallies)-1], false
	for t := range len(tallies) - 1 {
		lost, some := block(lostAtBlock+t), false
		for column, symbol := range l.Links.Symbols {
			if symbol != Blank && max(tallies[t+1][column], now[column]) < tallies[t][column] {
				lost[column], some = 1, true
			}
		}
		if some {
			if copy(block(lastLostBlock), lost); !found {
				copy(block(firstLostBlock), lost)
			}
			found = true
		}
	}
	from, to := firstLostBlock*l.Columns, l.OwnBlocks()*l.Columns
	for row := 1; row < l.StateRows; row++ {
		copy(rows[row*l.RefedWidth()+from:], rows[from:to])
	}
}
