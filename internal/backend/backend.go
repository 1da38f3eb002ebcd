// Package backend opens GoMLX's compute backends on reseed's native libraries. The runtime never imports it.
package backend

import (
	"cmp"
	"fmt"
	"os"
	"runtime"

	"github.com/gomlx/compute"
	onnxbackend "github.com/gomlx/compute-onnx"
	"github.com/gomlx/compute/gobackend"

	"github.com/reseed/reseed/internal/native"
	"github.com/reseed/reseed/internal/onnxrt"
)

// Options say where a backend computes. The zero value is the installed ONNX Runtime on all cores of the CPU.
type Options struct {
	Device    string // "cpu" or "cuda"
	Library   string // path of ONNX Runtime
	XLAPlugin string // path of a PJRT plugin for the device
	Threads   int    // for each execution; 0 means GOMAXPROCS
}

// Training returns the fastest backend for the device: XLA on CUDA, and on the CPU ONNX Runtime unless a plugin is
// named. Goroutines may share its executables.
func Training(o Options) (compute.Backend, error) {
	cuda, err := native.IsCUDA(o.Device)
	if err != nil {
		return nil, err
	}
	if cuda || o.WantsXLAOnCPU() {
		return openXLA(o, cuda)
	}
	return openONNX(o)
}

// Reference returns GoMLX's pure-Go backend, which shares no code with ONNX Runtime. Each execution uses at most
// that many threads, and all of them together at most GOMAXPROCS.
func Reference(threads int) (compute.Backend, error) {
	// The option "parallelism" would print to standard output, and the probe of memory bandwidth take up to 512 MiB.
	return gobackend.New(fmt.Sprintf("intra_call_parallelism=%d,no_probe", orAllCores(threads)))
}

// Tracing returns a backend whose executables can be saved as ONNX. It is on the CPU whatever o.Device is.
func Tracing(o Options) (*onnxbackend.Backend, error) {
	b, err := openONNX(o)
	if err != nil {
		return nil, err
	}
	tracing := b.(*onnxbackend.Backend)
	tracing.SetKeepModelProto(true)
	return tracing, nil
}

// OutOfMemory reports whether a backend failed because the device's memory ran out.
func OutOfMemory(err error) bool { return onnxrt.IsOutOfMemory(err) || xlaOutOfMemory(err) }

func openONNX(o Options) (compute.Backend, error) {
	// Loading it ourselves first checks its version and turns telemetry off. The two bindings then share it.
	library, err := onnxrt.Load(o.Library, false)
	if err != nil {
		return nil, err
	}
	if library.Path == "" { // the host program loaded it, and GoMLX needs a path
		if library.Path, err = native.ORTLibrary(o.Library, false); err != nil {
			return nil, fmt.Errorf("cannot find ONNX Runtime for GoMLX: %w", err)
		}
	}
	onnxbackend.EnableAutoInstall(false)
	// The configuration string cannot hold every path.
	if err := os.Setenv("ONNXRUNTIME_SHARED_LIBRARY_PATH", library.Path); err != nil {
		return nil, err
	}
	// Each concurrent execution takes a clone of the session, made when it is first needed.
	config := fmt.Sprintf("cpu,intra_op_num_threads=%d,session_clones=%d", orAllCores(o.Threads), max(8, runtime.NumCPU()))
	if !library.AtLeast(30) {
		config += ",opt_level=basic" // older releases fuse layer norms of fixed shapes into nodes that fail
	}
	return onnxbackend.New(config)
}

func orAllCores(threads int) int { return cmp.Or(threads, runtime.GOMAXPROCS(0)) }
