package onnxrt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	ort "github.com/yalue/onnxruntime_go"
)

// A Tensor is a view of the caller's memory in row-major order. Exactly one of Floats and Ints is non-nil, and its
// length is the product of Shape. There is at least one axis, and an axis may have size zero.
type Tensor struct {
	Shape  []int64
	Floats []float32
	Ints   []int32
}

// A call holds the native objects of one Run, which a later Run uses again.
type call struct {
	inputs, outputs bindings
	options         *ort.RunOptions // its terminate flag stops every Run that shares it
	terminate       func()
	terminated      chan struct{}
}

func newCall(inputs, outputs int) (*call, error) {
	options, err := ort.NewRunOptions()
	if err != nil {
		return nil, err
	}
	c := &call{inputs: newBindings(inputs), outputs: newBindings(outputs), options: options, terminated: make(chan struct{})}
	c.terminate = func() {
		_ = options.Terminate() // fails only after Destroy
		c.terminated <- struct{}{}
	}
	return c, nil
}

func (c *call) run(ctx context.Context, session *ort.DynamicAdvancedSession) error {
	if ctx.Done() == nil {
		return session.RunWithOptions(c.inputs.values, c.outputs.values, c.options)
	}
	stop := context.AfterFunc(ctx, c.terminate)
	err := session.RunWithOptions(c.inputs.values, c.outputs.values, c.options)
	if !stop() {
		<-c.terminated // or the flag could be set during the next Run
		err = errors.Join(err, c.options.UnsetTerminate())
	}
	return err
}

func (c *call) destroy() {
	c.inputs.release(-1)
	c.outputs.release(-1)
	_ = c.options.Destroy()
}

// keptElements bounds the buffers that stay bound, and so out of the garbage collector's reach, between Runs.
// Beside the work on a larger one, binding it again costs nothing.
const keptElements = 1 << 16

// bindings are native tensors over the caller's buffers. One is made anew only when its buffer or shape changes.
type bindings struct {
	values []ort.Value
	bound  []Tensor // what each value points at, with a copy of the shape
}

func newBindings(n int) bindings { return bindings{make([]ort.Value, n), make([]Tensor, n)} }

func (b *bindings) bind(names []string, tensors []Tensor) error {
	for i := range tensors {
		t, old := &tensors[i], &b.bound[i]
		if b.values[i] != nil && sameBuffer(t.Floats, old.Floats) && sameBuffer(t.Ints, old.Ints) && slices.Equal(t.Shape, old.Shape) {
			continue
		}
		b.unbind(i)
		value, err := t.value()
		if err != nil {
			return fmt.Errorf("tensor %q: %w", names[i], err)
		}
		b.values[i], *old = value, Tensor{append(old.Shape, t.Shape...), t.Floats, t.Ints}
	}
	return nil
}

// release unbinds the buffers with room for more than limit elements.
func (b *bindings) release(limit int) {
	for i := range b.bound {
		if cap(b.bound[i].Floats)+cap(b.bound[i].Ints) > limit {
			b.unbind(i)
		}
	}
}

func (b *bindings) unbind(i int) {
	if b.values[i] != nil {
		_ = b.values[i].Destroy() // always nil
		b.values[i], b.bound[i] = nil, Tensor{Shape: b.bound[i].Shape[:0]}
	}
}

func sameBuffer[T any](a, b []T) bool {
	return len(a) == len(b) && unsafe.SliceData(a) == unsafe.SliceData(b)
}

func (t *Tensor) value() (ort.Value, error) {
	if (t.Floats == nil) == (t.Ints == nil) {
		return nil, errors.New("exactly one of Floats and Ints must be set")
	}
	if n := len(t.Floats) + len(t.Ints); ort.Shape(t.Shape).FlattenedSize() != int64(n) {
		return nil, fmt.Errorf("%d elements do not have the shape %v", n, t.Shape)
	}
	if t.Floats != nil {
		return ort.NewTensor(t.Shape, t.Floats)
	}
	return ort.NewTensor(t.Shape, t.Ints)
}
