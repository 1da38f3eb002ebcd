package models

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/tensorfile"
)

// A Role says how training treats a weight.
type Role int

// The roles.
const (
	Matrix      Role = iota // a block's matrix
	Plain                   // embeddings, heads, biases and norms
	Frozen                  // never trained
	AutoEncoder             // trained first, then frozen
)

// A Spec declares one weight.
type Spec struct {
	Name  string
	Shape []int
	Role  Role
	fill  filler
}

// Size counts the weight's values.
func (s Spec) Size() int {
	size := 1
	for _, dimension := range s.Shape {
		size *= dimension
	}
	return size
}

// A Source supplies a graph with a weight: a constant for export, a part of a parameter for training.
type Source func(Spec) *Node

// Weights holds a network's values by name.
type Weights map[string][]float32

// Specs lists the weights of a network.
func Specs(l *layout.Layout) (specs []Spec) {
	New(l, func(s Spec) *Node {
		specs = append(specs, s)
		return nil
	})
	return specs
}

// Initialize returns random weights.
func Initialize(l *layout.Layout, seed uint64) Weights {
	weights, random := Weights{}, rand.New(rand.NewPCG(seed, 0))
	for _, spec := range Specs(l) {
		values := make([]float32, spec.Size())
		for i := range values {
			values[i] = float32(spec.fill(random, i))
		}
		weights[spec.Name] = values
	}
	return weights
}

// A filler gives the starting value of a weight's element i.
type filler func(random *rand.Rand, i int) float64

func constant(value float64) filler { return func(*rand.Rand, int) float64 { return value } }

func normal(deviation float64) filler {
	return func(random *rand.Rand, _ int) float64 { return deviation * random.NormFloat64() }
}

// waves are sinusoidal positions, which mean something past the lengths seen in training.
func waves(width int, amplitude float64) filler {
	return func(_ *rand.Rand, i int) float64 {
		position, column := i/width, i%width
		angle := float64(position) * math.Pow(1000, -float64(column/2*2)/float64(width))
		return amplitude * math.Sin(angle+float64(column%2)*math.Pi/2)
	}
}

// Tensors gives the weights their shapes for storing, each under its name after a prefix.
func (w Weights) Tensors(l *layout.Layout, prefix string, into map[string]tensorfile.Tensor) {
	for _, spec := range Specs(l) {
		into[prefix+spec.Name] = tensorfile.Tensor{Shape: spec.Shape, Values: w[spec.Name]}
	}
}

// FromTensors undoes Tensors. Every weight must be there, in its shape.
func FromTensors(l *layout.Layout, prefix string, tensors map[string]tensorfile.Tensor) (Weights, error) {
	weights := Weights{}
	for _, spec := range Specs(l) {
		tensor := tensors[prefix+spec.Name]
		if !slices.Equal(tensor.Shape, spec.Shape) {
			return nil, fmt.Errorf("the checkpoint has no weight %s of shape %v", spec.Name, spec.Shape)
		}
		weights[spec.Name] = tensor.Values
	}
	return weights, nil
}

// Constants supplies the weights as constants of a graph.
func (w Weights) Constants(g *Graph) Source {
	return func(spec Spec) *Node {
		return ConstTensor(g, tensors.FromFlatDataAndDimensions(w[spec.Name], spec.Shape...))
	}
}
