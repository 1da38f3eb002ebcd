package layout

import "slices"

// A Turn is one step as a linked network reads it: its words, and the state before it, which may be nil.
type Turn struct{ Words, State []int32 }

// TurnsLength counts the tokens of some turns.
func (l *Layout) TurnsLength(turns []Turn) (n int) {
	for _, turn := range turns {
		n += len(turn.Words) + l.StateRows
	}
	return n
}

// Turns puts a window of turns, oldest first, each as its words and then its slots. A slot sees its own turn and
// those before it. A word sees only its own turn: on a small log, that generalises better.
//
// The first few turns are not put, if they are the row's cache. The slots are read from the given turn on.
func (c *Cursor) Turns(turns []Turn, cached, read int) {
	l, width := c.layout, c.layout.RefedWidth()
	c.seats = c.seats[:0]
	for t, turn := range turns {
		from := len(c.seats)
		c.seats = l.seat(c.seats, t, turn)
		for i := from; i < len(c.seats); i++ {
			if c.seats[i].key = i; t >= cached {
				c.seats[i].key = c.Key() + i - from
			}
		}
		if t < cached {
			continue
		}
		for _, s := range c.seats[from:] {
			i, seen := c.Index(), c.seats
			refed := c.Refed[i*width:][:width]
			refed[l.numberOffset()+t] = 1
			if s.slot {
				c.IDs[i] = l.Slot(s.index)
			} else {
				c.IDs[i], seen = turn.Words[s.index], seen[from:]
				if l.Pretrained || l.Links.Reader != nil { // others go by relations, which are harder to learn by heart
					c.Positions[i] = int32(s.index)
				}
				l.feedWord(refed, s.symbols)
			}
			keys := i * (c.Past + c.Length)
			for k := range seen {
				key := &seen[k]
				c.Mask[keys+key.key], c.Relations[keys+key.key] = 0, int32(s.relationTo(key))
			}
			c.Column++
		}
		l.feedSlots(c.Refed[(c.Index()-l.StateRows)*width:], turns[:t+1])
		if t >= read {
			c.ReadLast(l.StateRows)
		}
	}
}

// seat appends a turn's tokens.
func (l *Layout) seat(seats []seat, t int, turn Turn) []seat {
	first := len(seats)
	for piece, name := range l.Lexicon.Pieces(turn.Words) {
		for range piece {
			s := seat{turn: t, index: len(seats) - first}
			if name != nil {
				s.symbols, s.calls = name.Symbols, name.Slots
			}
			seats = append(seats, s)
		}
	}
	first = len(seats)
	for row := range l.StateRows {
		seats = append(seats, seat{turn: t, index: row, slot: true})
	}
	for g := range turn.State {
		if s, symbol := &seats[first+l.Groups[g].Row], l.symbol(turn.State, g); symbol != Blank && !slices.Contains(s.symbols, symbol) {
			s.symbols = append(s.symbols, symbol)
		}
	}
	return seats
}

// column is that of a group's value, or -1 if the value is not known.
func (l *Layout) column(state []int32, g int) int {
	if state == nil || state[g] < 0 {
		return -1
	}
	return l.Groups[g].Columns[state[g]]
}

func (l *Layout) symbol(state []int32, g int) int {
	if column := l.column(state, g); column >= 0 {
		return l.Links.Symbols[column]
	}
	return Blank
}
