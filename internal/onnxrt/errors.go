package onnxrt

import (
	"errors"
	"fmt"
	"regexp"
)

var (
	// ErrClosed is what Run returns after Close.
	ErrClosed = errors.New("the model is closed")
	// ErrOutOfMemory marks a failure to allocate on the device. A smaller batch may fit.
	ErrOutOfMemory = errors.New("out of memory")
)

// The binding drops ONNX Runtime's error codes, which leaves the wording of its arena and of CUDA's libraries.
var (
	outOfMemory = regexp.MustCompile(`Failed to allocate memory|is smaller than requested bytes|out of memory|_STATUS_ALLOC_FAILED|ALLOCATION_FAILED|bad_alloc`)
	cudaFailure = regexp.MustCompile(`CU[A-Z]+ failure \d+: [^;]*[^; ]`)
)

// IsOutOfMemory recognises ONNX Runtime's failures to allocate, through whichever binding they came.
func IsOutOfMemory(err error) bool { return err != nil && outOfMemory.MatchString(err.Error()) }

// classify cuts the C++ signatures from around a failure of CUDA, and adds ErrOutOfMemory where it applies.
func classify(err error) error {
	full := IsOutOfMemory(err)
	if cause := cudaFailure.FindString(err.Error()); cause != "" {
		err = errors.New(cause)
	}
	if full {
		return fmt.Errorf("%w: %w", ErrOutOfMemory, err)
	}
	return err
}
