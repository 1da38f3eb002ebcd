// Package tensorfile reads and writes float32 tensors as safetensors files.
package tensorfile

import (
	"encoding/binary"
	"fmt"
	"io"
	"unsafe"

	"github.com/nlpodyssey/safetensors"
)

// A Tensor is values in row-major order.
type Tensor struct {
	Shape  []int
	Values []float32
}

// A File is a parsed safetensors file.
type File struct {
	Metadata map[string]string
	tensors  safetensors.SafeTensors
}

// Bytes views values as they are stored. Every platform that ONNX Runtime ships for is little-endian.
func Bytes(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}

// Floats copies stored values out of their bytes.
func Floats(data []byte) []float32 {
	values := make([]float32, len(data)/4)
	copy(Bytes(values), data)
	return values
}

// Parse reads the header of a file's contents.
func Parse(data []byte) (*File, error) {
	if len(data) < 8 || binary.LittleEndian.Uint64(data) > uint64(len(data)-8) {
		return nil, io.ErrUnexpectedEOF
	}
	_, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, err
	}
	tensors, err := safetensors.Deserialize(data)
	return &File{Metadata: header.Metadata(), tensors: tensors}, err
}

// Has reports whether the file holds a tensor.
func (f *File) Has(name string) bool {
	_, found := f.tensors.Tensor(name)
	return found
}

// Values returns a tensor that must have the given shape.
func (f *File) Values(name string, shape ...int) ([]float32, error) {
	view, found := f.tensors.Tensor(name)
	switch {
	case !found:
		return nil, fmt.Errorf("tensor %s is missing", name)
	case view.DType() != safetensors.F32:
		return nil, fmt.Errorf("tensor %s is %s, and only F32 is read", name, view.DType())
	case fmt.Sprint(view.Shape()) != fmt.Sprint(shape):
		return nil, fmt.Errorf("tensor %s has shape %v, not %v", name, view.Shape(), shape)
	}
	return Floats(view.Data()), nil
}

// Write writes tensors and metadata.
func Write(w io.Writer, tensors map[string]Tensor, metadata map[string]string) error {
	views := map[string]safetensors.TensorView{}
	for name, tensor := range tensors {
		shape := make([]uint64, len(tensor.Shape))
		for i, dimension := range tensor.Shape {
			shape[i] = uint64(dimension)
		}
		view, err := safetensors.NewTensorView(safetensors.F32, shape, Bytes(tensor.Values))
		if err != nil {
			return fmt.Errorf("tensor %s: %w", name, err)
		}
		views[name] = view
	}
	return safetensors.SerializeToWriter(views, metadata, w)
}
