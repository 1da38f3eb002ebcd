package models

import (
	"fmt"
	"math"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
)

// An mlp is one half of the state auto-encoder: three layers with ReLU and dropout between them.
type mlp [3]dense

func newMLP(source Source, name string, inputs, hidden, outputs int) (m mlp) {
	sizes := []int{inputs, hidden, hidden, outputs}
	for i := range m {
		m[i] = newDense(source, fmt.Sprintf("%s.%d", name, i), AutoEncoder, sizes[i], sizes[i+1], math.Sqrt2)
	}
	return m
}

func (m mlp) apply(x *Node, dropout *Dropout) *Node {
	for _, layer := range m[:2] {
		x = dropout.apply(activation.Relu(layer.apply(x)))
	}
	return m[2].apply(x)
}

// AutoEncoderLoss is the cross-entropy of states after a round trip through their latents.
func (n *Net) AutoEncoderLoss(labels StateLabels) Losses {
	fields := n.decoder.apply(n.encoder.apply(labels.True, n.Dropout), n.Dropout)
	perState := n.stateLoss(fields, labels)
	return Losses{Total: ReduceAllMean(perState), States: perState, Fields: fields}
}
