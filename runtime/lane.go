package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/stepgraph"
)

// A cache is the keys and values of a row's tokens so far. Copies share memory: extending one writes only past
// the others' ends, so of those that will be extended, all but one must be clipped.
type cache struct {
	tokens int
	layers [][]float32 // the layout's cache parts: [tokens, width]
}

// prefix returns the first tokens, in room that the original may go on to overwrite.
func (c cache) prefix(tokens, width int) cache {
	layers := slices.Clone(c.layers)
	for i := range layers {
		layers[i] = layers[i][:tokens*width]
	}
	return cache{tokens, layers}
}

// clipped returns a copy that moves to new memory when it is extended.
func (c cache) clipped() cache {
	c.layers = slices.Clone(c.layers)
	for i := range c.layers {
		c.layers[i] = slices.Clip(c.layers[i])
	}
	return c
}

// A lane is the memory for one call of the graph at a time.
type lane struct {
	*Model
	call     stepgraph.Call
	loopCall stepgraph.LoopCall
	gathered [][]float32
	caches   []cache
}

// begin shapes the call for rows that continue the given caches.
func (n *lane) begin(caches []cache, length, reads int) {
	past := 0
	for _, c := range caches {
		past = max(past, c.tokens)
	}
	n.call.Reset(n.layout, len(caches), length, past, reads)
	if len(caches) == 1 || past == 0 {
		n.call.Cache = caches[0].layers
		return
	}
	n.gathered = layout.Sized(n.gathered, n.layout.CacheParts())
	for i := range n.gathered {
		width := n.layout.CacheWidth(i)
		n.gathered[i] = layout.Sized(n.gathered[i], len(caches)*past*width)
		for row, c := range caches {
			room := n.gathered[i][row*past*width:][:past*width]
			if c.tokens > 0 {
				room = room[copy(room, c.layers[i]):]
			}
			clear(room)
		}
	}
	n.call.Cache = n.gathered
}

func (n *lane) run(ctx context.Context) error {
	defer func() { n.call.Cache = nil }()
	return n.explain(n.graph.Run(ctx, &n.call), n.call.Rows)
}

// explain adds the remedy to an error from a call with so many rows.
func (n *lane) explain(err error, rows int) error {
	if errors.Is(err, ErrOutOfMemory) {
		return fmt.Errorf("%w; try a batch size of %d (--batch, or WithBatchSize)", err, max(rows/2, 1))
	}
	return err
}

// extend returns a cache with the first tokens of one of the call's rows added, and room for spare more.
func (n *lane) extend(c cache, row, tokens, spare int) cache {
	layers := make([][]float32, len(n.call.Present))
	copy(layers, c.layers)
	for i, present := range n.call.Present {
		width := n.layout.CacheWidth(i)
		if cap(layers[i])-len(layers[i]) < tokens*width {
			layers[i] = slices.Grow(layers[i], (tokens+spare)*width)
		}
		layers[i] = append(layers[i], present[row*n.call.Length*width:][:tokens*width]...)
	}
	return cache{c.tokens + tokens, layers}
}

// output returns a stage for one row, from the given read token on.
func (n *lane) output(stage stepgraph.Stage, row, read int) []float32 {
	return n.call.Results[stage][(row*n.call.Reads+read)*stage.Width(n.layout):]
}
