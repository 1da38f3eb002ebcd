package models

import (
	"fmt"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/reseed/reseed/internal/layout"
)

// A reader is a pretrained BERT, frozen, whose view of each word is added to a linked network's own embedding.
type reader struct {
	tokens, positions *Node
	norm              norm
	blocks            []block
}

const (
	readerPrefix  = "reader."
	readerEpsilon = 1e-12
)

func newReader(source Source, l *layout.Layout) *reader {
	shape := l.Links.Reader
	frozen := func(spec Spec) *Node { return source(Spec{readerPrefix + spec.Name, spec.Shape, Frozen, constant(0)}) }
	r := &reader{
		tokens:    frozen(Spec{Name: "wte.weight", Shape: []int{l.Tokens(), shape.Width}}),
		positions: frozen(Spec{Name: "wpe.weight", Shape: []int{l.Positions, shape.Width}}),
		norm:      newNorm(frozen, "ln", shape.Width),
	}
	r.norm.epsilon = readerEpsilon
	for layer := range shape.Layers {
		b := newBlock(frozen, fmt.Sprintf("h.%d.", layer), shape.Width, shape.Layers)
		b.attentionNorm.epsilon, b.mlpNorm.epsilon = readerEpsilon, readerEpsilon
		r.blocks = append(r.blocks, b)
	}
	return r
}

// Read returns the reader's last layer, [rows, length, its width], for tokens that see each other as the mask
// [rows, length, length] says. BERT's block has each norm after its residual.
func (n *Net) Read(ids, positions, mask *Node) *Node {
	r, bias := n.reader, InsertAxes(mask, 1)
	x := r.norm.apply(Add(lookup(r.tokens, ids), lookup(r.positions, positions)))
	for _, b := range r.blocks {
		x = b.attentionNorm.apply(Add(x, b.out.apply(attend(b.query.apply(x), b.key.apply(x), b.value.apply(x), bias, n.Links.Reader.Heads))))
		x = b.mlpNorm.apply(Add(x, b.down.apply(gelu(b.up.apply(x)))))
	}
	return x
}

// readWords are the reader's vectors for all tokens, and which of those are the words of a turn.
type readWords struct{ vectors, isWord *Node }

func (n *Net) readWords(in Inputs) *readWords {
	isWord := InsertAxes(ConvertDType(LessThan(in.IDs, Const(in.IDs.Graph(), int32(n.Words))), in.Refed.DType()), -1)
	turn := Mul(SliceAxis(in.Refed, 2, AxisRangeToEnd(n.RefedWidth()-n.History-1)), isWord)
	together := Dot(turn, turn).General([]int{2}, []int{0}, []int{2}, []int{0})
	read := StopGradient(n.Read(in.IDs, in.Positions, MulScalar(OneMinus(together), layout.Hidden)))
	return &readWords{read, ReduceAndKeep(turn, ReduceSum, 2)}
}
