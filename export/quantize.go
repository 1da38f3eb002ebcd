package export

import (
	"context"
	"fmt"
	"math"

	"github.com/gomlx/compute-onnx/support/protos"

	"github.com/reseed/reseed/internal/backend"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/tensorfile"
	"github.com/reseed/reseed/models"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/evaluate"
)

// quantize stores the blocks' matrices in 8 bits, and has their products computed in integers.
// Activations are scaled within each token, so batch mates never affect each other.
func (e *editor) quantize(l *layout.Layout) {
	matrices := map[string]bool{}
	for _, spec := range models.Specs(l) {
		matrices[spec.Name] = spec.Role == models.Matrix
	}
	block := 128
	for l.Width%block != 0 {
		block /= 2
	}
	e.replaceEach(func(n *node) []*node {
		if n.OpType != "MatMul" || !matrices[n.Input[1]] {
			return nil
		}
		matrix := e.constants[n.Input[1]]
		inputs, outputs := int(matrix.Dims[0]), int(matrix.Dims[1])
		packed, scales := quantizeBlocks(tensorfile.Floats(matrix.RawData), inputs, outputs, block)
		const integerArithmetic = 4
		product := e.op("MatMulNBits", []string{
			n.Input[0],
			e.constant(matrix.Name, protos.TensorProto_UINT8, packed, int64(outputs), int64(inputs/block), int64(block)),
			e.floats(matrix.Name+".scales", scales, int64(outputs), int64(inputs/block)),
		}, integer("K", inputs), integer("N", outputs), integer("bits", 8), integer("block_size", block), integer("accuracy_level", integerArithmetic))
		return []*node{becomes(contrib(product), n)}
	})
}

// quantizeBlocks transposes a matrix [inputs, outputs], and scales each block of an output's weights to ±127 around 128.
func quantizeBlocks(matrix []float32, inputs, outputs, block int) (packed []byte, scales []float32) {
	for output := range outputs {
		for from := 0; from < inputs; from += block {
			largest := 1e-20
			for i := from; i < from+block; i++ {
				largest = max(largest, math.Abs(float64(matrix[i*outputs+output])))
			}
			scales = append(scales, float32(largest/127))
			for i := from; i < from+block; i++ {
				packed = append(packed, byte(128+math.Round(float64(matrix[i*outputs+output])*127/largest)))
			}
		}
	}
	return packed, scales
}

// A Loss is the accuracy that quantising costs on the run's validation episodes.
type Loss struct {
	Episodes int
	// Points is the largest drop in answer, state or step accuracy, in percentage points.
	Points float64
}

const (
	maxLostPoints = 0.5
	// wideSample bounds the episodes that a pretrained network is measured on.
	wideSample = 400
)

func measureLoss(ctx context.Context, source *trained, exact *bundle.Bundle, quantised *runtime.Model, o backend.Options) (*Loss, error) {
	folder, err := inMemory(exact)
	if err != nil {
		return nil, err
	}
	model, err := runtime.Open(folder, runtimeOptions(o)...)
	if err != nil {
		return nil, err
	}
	defer model.Close()
	count := math.MaxInt
	if source.Layout.Pretrained {
		count = wideSample
	}
	before, err := evaluate.Run(ctx, model, source.validation(count))
	if err != nil {
		return nil, err
	}
	after, err := evaluate.Run(ctx, quantised, source.validation(count))
	if err != nil {
		return nil, err
	}
	loss := &Loss{Episodes: before.Count, Points: math.Inf(-1)}
	for _, pair := range [][2]*float64{{before.Answer, after.Answer}, {before.State, after.State}, {before.Step, after.Step}} {
		if pair[0] != nil && pair[1] != nil {
			loss.Points = max(loss.Points, 100*(*pair[0]-*pair[1]))
		}
	}
	if loss.Points > maxLostPoints+1e-9 {
		return loss, fmt.Errorf("no bundle was written: int8 loses %.2f points of accuracy on %d validation episodes, and %.1f is allowed; export fp32, or train for longer",
			loss.Points, loss.Episodes, maxLostPoints)
	}
	return loss, nil
}
