package layout

import "slices"

// Hidden is the attention mask's value for a key that is out of sight. It is finite so that padding gives no NaN.
const Hidden = -1e9

// A Batch holds the step graph's inputs, all but the cache. Whatever is not put in it is padding.
//
// A row's keys are its Past cached tokens followed by its Length new ones.
type Batch struct {
	Rows, Length, Past, Reads int

	IDs, Positions []int32   // [Rows, Length]
	Refed          []float32 // [Rows, Length, RefedWidth]
	Mask           []float32 // [Rows, Length, Past+Length]
	Relations      []int32   // like Mask, for a linked network
	Read           []int32   // [Rows, Reads]: indexes into all Rows*Length tokens

	layout *Layout
	seats  []seat
}

// A Span is the keys From up to but not including To.
type Span struct{ From, To int }

// A Cursor is the place in a batch where the next token goes.
type Cursor struct {
	*Batch
	Row, Column, reads int
}

// Reset empties the batch and gives it a shape, keeping its memory.
func (b *Batch) Reset(l *Layout, rows, length, past, reads int) {
	b.layout, b.Rows, b.Length, b.Past, b.Reads = l, rows, length, past, reads
	b.IDs = Zeroed(b.IDs, rows*length)
	b.Positions = Zeroed(b.Positions, rows*length)
	b.Read = Zeroed(b.Read, rows*reads)
	b.Refed = Zeroed(b.Refed, rows*length*l.RefedWidth())
	b.Mask = Sized(b.Mask, rows*length*(past+length))
	if l.Links != nil {
		b.Relations = Zeroed(b.Relations, len(b.Mask))
	}
	b.Mask[0] = Hidden
	for filled := 1; filled < len(b.Mask); filled *= 2 {
		copy(b.Mask[filled:], b.Mask[:filled])
	}
}

// Sized returns a slice of n elements that is not nil, reusing the given one's memory.
func Sized[T any](s []T, n int) []T { return slices.Grow(s[:0], max(n, 1))[:n] }

// Zeroed is Sized with every element zero.
func Zeroed[T any](s []T, n int) []T {
	s = Sized(s, n)
	clear(s)
	return s
}

// At returns a cursor at the start of a row.
func (b *Batch) At(row int) Cursor { return Cursor{Batch: b, Row: row} }

// Index is the next token's place among all the batch's tokens.
func (c *Cursor) Index() int { return c.Row*c.Length + c.Column }

// ReadIndex is the place that the next token read will have among all the batch's outputs.
func (c *Cursor) ReadIndex() int { return c.Row*c.Reads + c.reads }

// Key is the next token's place among its row's keys.
func (c *Cursor) Key() int { return c.Past + c.Column }

func (c *Cursor) put(id int32, position int, context, own Span) {
	i := c.Index()
	c.IDs[i], c.Positions[i] = id, int32(position)
	keys := c.Mask[i*(c.Past+c.Length):]
	clear(keys[context.From:context.To])
	clear(keys[own.From:own.To])
	c.Column++
}

// ReadToken asks for the outputs of the token at the given index.
func (c *Cursor) ReadToken(index int) {
	c.Read[c.ReadIndex()] = int32(index)
	c.reads++
}

// ReadLast asks for the outputs of the last n tokens put.
func (c *Cursor) ReadLast(n int) {
	for i := c.Index() - n; i < c.Index(); i++ {
		c.ReadToken(i)
	}
}

// Causal puts tokens that see the context and the tokens since the key from, up to themselves.
func (c *Cursor) Causal(ids []int32, position int, context Span, from int) {
	for i, id := range ids {
		c.put(id, position+i, context, Span{from, c.Key() + 1})
	}
}

// Refeed turns the [S] tokens from the given index on into their latents, which lie end to end.
func (c *Cursor) Refeed(index int, latents []float32) {
	l := c.layout
	for ; index < c.Index() && l.Arch == TwoPass && !l.Implicit; index++ {
		if c.IDs[index] == l.Mark() {
			c.IDs[index] = l.Refed()
			latents = latents[copy(c.Refed[index*l.Latent:], latents[:l.Latent]):]
		}
	}
}

// Window puts the texts that a recurrent step reads, newest first. Their words see each other but no slot,
// so one text's keys serve every state.
func (c *Cursor) Window(texts [][]int32) Span {
	own := Span{c.Key(), c.Key()}
	for _, text := range texts {
		own.To += len(text)
	}
	for age, text := range texts {
		for i, id := range text {
			c.put(id, age*c.layout.Span+i, Span{}, own)
		}
	}
	return own
}

// Slots puts and reads one token for each entity, carrying the states before a step, newest first.
func (c *Cursor) Slots(states [][]int32, words Span) {
	c.slots(0, states, words)
	c.ReadLast(c.layout.StateRows)
}

// Ends puts the slots that an answer is decoded from.
func (c *Cursor) Ends(last, first []int32) Span {
	if !c.layout.FirstState {
		first = nil
	}
	block := c.layout.History + 1
	if c.layout.Links != nil {
		block = c.layout.OwnBlocks()
	}
	return c.slots(block, [][]int32{last, first}, Span{})
}

func (c *Cursor) slots(block int, states [][]int32, context Span) Span {
	l, width := c.layout, c.layout.RefedWidth()
	for age, state := range states {
		l.WriteState(c.Refed[c.Index()*width+(block+age)*l.Columns:], width, state)
	}
	own := Span{c.Key(), c.Key() + l.StateRows}
	for entity := range l.StateRows {
		c.put(l.Slot(entity), 0, context, own)
	}
	return own
}

// AppendPrompt adds the steps' tokens to a two-pass or text-only prompt, with [S] where the network wants it.
func (l *Layout) AppendPrompt(prompt []int32, steps [][]int32) []int32 {
	for i, step := range steps {
		prompt = append(prompt, step...)
		if l.Marks.After(i, len(steps)) {
			prompt = append(prompt, l.Mark())
		}
	}
	return prompt
}

// ReadMarks asks for the outputs of the [S] tokens from the given index on.
func (c *Cursor) ReadMarks(index int) {
	for ; index < c.Index(); index++ {
		if c.IDs[index] == c.layout.Mark() {
			c.ReadToken(index)
		}
	}
}
