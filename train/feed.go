package train

import (
	"math/rand/v2"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/models"
)

// A task turns episodes into batches and a loss.
type task interface {
	// draw makes a training batch. Several goroutines call it at once, with the same pick from 0 to 1 if their
	// batches are for the same update, so that none waits for another with longer rows.
	draw(pick float64, random *rand.Rand) *batch
	// validation makes the batches of all validation examples.
	validation() []*batch
	loss(net *models.Net, in nodes) models.Losses
}

// A batch is named inputs of the loss, and the sheets that say which example is where.
type batch struct {
	names           []string
	inputs          []func() *tensors.Tensor
	states, answers *sheet
}

// nodes are a batch inside a graph.
type nodes map[string]*Node

func feed[T float32 | int32](b *batch, name string, values []T, shape ...int) {
	b.names = append(b.names, name)
	b.inputs = append(b.inputs, func() *tensors.Tensor { return tensors.FromFlatDataAndDimensions(values, shape...) })
}

func (b *batch) feedTokens(name string, tokens *layout.Batch, refed bool) {
	rows, length := tokens.Rows, tokens.Length
	feed(b, name+".ids", tokens.IDs, rows, length)
	feed(b, name+".positions", tokens.Positions, rows, length)
	feed(b, name+".mask", tokens.Mask, rows, length, tokens.Past+length)
	if refed {
		feed(b, name+".refed", tokens.Refed, rows, length, len(tokens.Refed)/rows/length)
	}
}

func (in nodes) tokens(name string) models.Inputs {
	return models.Inputs{IDs: in[name+".ids"], Positions: in[name+".positions"], Mask: in[name+".mask"], Refed: in[name+".refed"]}
}

func (b *batch) feedStates(s *sheet) {
	b.states = s
	reads := len(s.truth) / s.rows / s.l.Columns
	feed(b, "true", s.truth, s.rows, reads, s.l.Columns)
	feed(b, "allowed", s.allowed, s.rows, reads, s.l.Columns)
}

func (in nodes) states() models.StateLabels {
	return models.StateLabels{True: in["true"], Allowed: in["allowed"]}
}

func (b *batch) feedAnswers(s *sheet) {
	b.answers = s
	b.feedTokens("answers", &s.tails, false)
	feed(b, "labels", s.answerLabels, s.rows, s.tail)
}

func (in nodes) answers() models.Answers {
	return models.Answers{Inputs: in.tokens("answers"), Labels: in["labels"]}
}

// feedDropout adds one draw for each token of the batch's largest part.
func (b *batch) feedDropout(random *rand.Rand) {
	count := 0
	for _, s := range []*sheet{b.states, b.answers} {
		if s != nil {
			count = max(count, s.rows*max(s.context, s.tail, s.reads))
		}
	}
	draws := make([]int32, count)
	for i := range draws {
		draws[i] = random.Int32N(models.DropoutRows)
	}
	feed(b, "draws", draws, count)
}
