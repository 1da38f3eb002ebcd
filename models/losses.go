package models

import (
	"github.com/gomlx/compute/dtypes"
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/reseed/reseed/internal/layout"
)

// Losses are what one training batch gives. Those that do not apply are nil.
type Losses struct {
	Total   *Node
	States  *Node // [rows, reads]: the cross-entropy of each state row
	Fields  *Node // [rows, reads, Columns]
	Answers *Node // [rows, length]: the cross-entropy of each answer token
	Hits    *Node // [rows, length]: 1 where the true token has the highest logit
	Chances *Node // [rows, length]: the highest probability of any token
}

// StateLabels are written states, [rows, reads, Columns]. Both are zero in padding.
type StateLabels struct {
	True    *Node // 1 at each field's true value
	Allowed *Node // 1 at each value that the field can have
}

// Answers are answer tokens that follow a context, and the logit that should win at each, or -1 in padding.
type Answers struct {
	Inputs
	Labels *Node
}

// Alignment chooses two-pass's losses on the latents.
type Alignment struct {
	Contrastive, MSE, Reconstruction bool
	// Detach keeps the language loss out of pass one, as in the paper's separate passes.
	Detach bool
}

const contrastiveTemperature = 0.07

// stateLoss is each row's cross-entropy, summed over its fields.
func (n *Net) stateLoss(fields *Node, labels StateLabels) *Node {
	// Measured from the true value's score, a field's exponentials cannot all underflow.
	gaps := Sub(fields, n.toColumns(n.toFields(Mul(fields, labels.True))))
	const ceiling = 40
	gaps = withDerivative(gaps, func(x *Node) *Node { return MinScalar(x, ceiling) }, func(_, v *Node) *Node { return v })
	unlabelled := OneMinus(n.toFields(labels.True))
	return ReduceSum(logarithm(Add(n.toFields(Mul(Exp(gaps), labels.Allowed)), unlabelled)), -1)
}

// answer adds the language loss on answers that follow a cached context.
func (n *Net) answer(losses *Losses, context []*Node, answers Answers) {
	answers.Past = context
	logs := LogSoftmax(n.Step(answers.Inputs).Logits)
	truth := ConvertDType(Equal(IotaLike(ConvertDType(logs, dtypes.Int32), 2), InsertAxes(answers.Labels, -1)), logs.DType())
	losses.Answers = Neg(ReduceSum(Mul(logs, truth), -1))
	best := ReduceMax(logs, -1)
	losses.Hits = ConvertDType(GreaterOrEqual(Neg(losses.Answers), best), logs.DType())
	losses.Chances = Exp(best)
	losses.add(meanOver(losses.Answers, ReduceAllSum(truth)))
}

func (l *Losses) add(loss *Node) {
	if l.Total != nil {
		loss = Add(l.Total, loss)
	}
	l.Total = loss
}

func meanOver(x, count *Node) *Node { return Div(ReduceAllSum(x), MaxScalar(count, 1)) }

// RecurrentLoss scores slots that read their words and the true states before, and, if answers.IDs is set,
// answers that read the slots in ends. A linked network has its words among the slots, and words.IDs is nil.
func (n *Net) RecurrentLoss(words, slots Inputs, labels StateLabels, ends Inputs, answers Answers) (losses Losses) {
	if words.IDs != nil {
		slots.Past = n.Step(words).Present
	}
	out := n.Step(slots)
	losses.Fields, losses.States = out.Fields, n.stateLoss(out.Fields, labels)
	each := []*Node{losses.States}
	if len(out.Votes) > 1 { // trained apart, so that they err apart
		each = nil
		for _, fields := range out.Votes {
			each = append(each, n.stateLoss(fields, labels))
		}
	}
	losses.add(meanOver(mean(each), ReduceAllSum(ReduceMax(labels.True, -1))))
	if answers.IDs != nil {
		n.answer(&losses, n.Step(ends).Present, answers)
	}
	return losses
}

// TextOnlyLoss is the language loss alone.
func (n *Net) TextOnlyLoss(prompts Inputs, answers Answers) (losses Losses) {
	n.answer(&losses, n.Step(prompts).Present, answers)
	return losses
}

// TwoPassLoss is section 3 of the paper. Pass one reads the prompts' [S] tokens, and its latents are aligned with
// the frozen encoder's. Pass two reads the prompts with those latents in place of [S], then the answers.
// Sources gives each token of the prompts the number of its latent from 1, or 0 if it is a word.
func (n *Net) TwoPassLoss(prompts Inputs, sources *Node, labels StateLabels, answers Answers, align Alignment) (losses Losses) {
	first := n.Step(prompts)
	losses.Fields, losses.States = first.Fields, n.stateLoss(first.Fields, labels)
	latents := Reshape(first.Latents, -1, n.Latent)
	targets := StopGradient(Reshape(n.encoder.apply(labels.True, nil), -1, n.Latent))
	real := Reshape(ReduceMax(labels.True, -1), -1)
	count := ReduceAllSum(real)
	if align.Contrastive {
		losses.add(meanOver(Mul(contrastive(latents, targets, real), real), count))
	}
	if align.MSE {
		losses.add(meanOver(Mul(ReduceMean(Square(Sub(latents, targets)), -1), real), count))
	}
	if align.Reconstruction {
		losses.add(meanOver(losses.States, count))
	}
	if answers.IDs == nil {
		return losses
	}
	if n.Implicit {
		n.answer(&losses, first.Present, answers)
		return losses
	}
	if align.Detach {
		latents = StopGradient(latents)
	}
	g, second := latents.Graph(), prompts
	second.Refed = lookup(Concatenate([]*Node{ZerosLike(Slice(latents, AxisRange(0, 1))), latents}, 0), sources)
	second.IDs = Where(GreaterThan(sources, Const(g, int32(0))), Const(g, n.Refed()), prompts.IDs)
	n.answer(&losses, n.Step(second).Present, answers)
	return losses
}

// contrastive is InfoNCE on cosines. Every other real state of the batch is a negative, equal ones too.
func contrastive(latents, targets, real *Node) *Node {
	unit := func(x *Node) *Node { return Mul(x, Rsqrt(AddScalar(ReduceAndKeep(Square(x), ReduceSum, -1), 1e-12))) }
	latents, targets = MulScalar(unit(latents), 1/contrastiveTemperature), unit(targets)
	scores := Add(DotProduct(latents, Transpose(targets, 0, 1)), InsertAxes(MulScalar(OneMinus(real), layout.Hidden), 0))
	// Cosines are bounded, so the exponentials need no shift.
	return Sub(logarithm(AddScalar(ReduceSum(Exp(scores), -1), 1e-12)), ReduceSum(Mul(latents, targets), -1))
}
