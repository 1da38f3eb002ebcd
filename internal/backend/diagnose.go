package backend

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/reseed/reseed/internal/native"
	"github.com/reseed/reseed/internal/onnxrt"
)

// A Finding is the result of one of Diagnose's checks.
type Finding struct {
	Check  string
	Detail string // what was found
	Fault  error  // or what is wrong, with the remedy
	Needed bool   // the device asked for cannot work with this fault
}

// Diagnose finds the libraries and computes with them, on the CPU and on CUDA. It reports each check as it ends,
// and returns an error if o.Device cannot work.
func Diagnose(ctx context.Context, o Options, report func(Finding)) error {
	wantCUDA, err := native.IsCUDA(o.Device)
	if err != nil {
		return err
	}
	var faults int
	check := func(name string, needed bool, run func() (string, error)) bool {
		detail, fault := run()
		report(Finding{name, detail, fault, needed})
		if fault != nil && needed {
			faults++
		}
		return fault == nil
	}

	// Damaged code can crash the process, so it is checked before it is loaded.
	damaged := false
	for _, cuda := range []bool{false, true} {
		if dir, fault := native.Verify(cuda); !errors.Is(fault, fs.ErrNotExist) {
			if fault != nil {
				fault = fmt.Errorf("%s: %w; run `%s` to repair it", dir, fault, native.SetupCommand(cuda))
			}
			library, _ := native.ORTLibrary(o.Library, false)
			inUse := cuda && wantCUDA || within(library, dir)
			whole := check("installed files", inUse, func() (string, error) { return dir, fault })
			damaged = damaged || inUse && !whole
		}
	}
	cpu, gpu := o, o
	cpu.Device, gpu.Device = "cpu", "cuda"
	if isCUDAPlugin(o.XLAPlugin) {
		cpu.XLAPlugin = ""
	}
	if !damaged && check("ONNX Runtime", true, func() (string, error) { return describeLibrary(o) }) {
		check("inference on the CPU", true, func() (string, error) { return tryInference(ctx, cpu) })
		check("training on the CPU", true, func() (string, error) { return tryTraining(cpu) })
	}
	hasGPU := check("GPU", wantCUDA, func() (string, error) {
		card, err := native.FindGPU()
		return card.String(), err
	})
	if !damaged && wantCUDA {
		check("inference on CUDA", true, func() (string, error) { return tryInference(ctx, gpu) })
		check("training on CUDA", true, func() (string, error) { return tryTraining(gpu) })
	} else if hasGPU {
		report(Finding{Check: "CUDA", Fault: errors.New("not checked; run `reseed doctor --device cuda`")})
	}
	if faults > 0 {
		return errors.New("this machine is not ready; see the lines marked FAIL")
	}
	return nil
}

func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func describeLibrary(o Options) (string, error) {
	library, err := onnxrt.Load(o.Library, false)
	return fmt.Sprintf("%s at %s", library.Version, library.Path), err
}

// Both trials square this matrix.
var (
	trialMatrix = []float32{1, 2, 3, 4}
	trialSquare = []float32{7, 10, 15, 22}
)

func checkSquare(got []float32) error {
	if !slices.Equal(got, trialSquare) {
		return fmt.Errorf("a matrix product gave %v, not %v", got, trialSquare)
	}
	return nil
}

const trialModel = `ir_version: 10 opset_import { version: 21 } graph {
	name: "square"
	node { op_type: "MatMul" input: ["x", "x"] output: "y" }
	input { name: "x" type { tensor_type { elem_type: 1 } } }
	output { name: "y" type { tensor_type { elem_type: 1 } } }
}`

func tryInference(ctx context.Context, o Options) (string, error) {
	var model protos.ModelProto
	if err := prototext.Unmarshal([]byte(trialModel), &model); err != nil {
		return "", err
	}
	data, err := proto.Marshal(&model)
	if err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp("", "reseed-doctor-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	profile := filepath.Join(scratch, "profile")
	session, err := onnxrt.Open(data, []string{"x"}, []string{"y"}, onnxrt.Options{Library: o.Library, Device: o.Device, Threads: o.Threads, Profile: profile})
	if err != nil {
		return "", err
	}
	shape, square := []int64{2, 2}, make([]float32, 4)
	err = session.Run(ctx, []onnxrt.Tensor{{Shape: shape, Floats: trialMatrix}}, []onnxrt.Tensor{{Shape: shape, Floats: square}})
	if err := errors.Join(err, session.Close()); err != nil {
		return "", err
	}
	placement, err := onnxrt.ReadProfile(profile)
	if err != nil {
		return "", err
	}
	if o.Device == "cuda" && len(placement.CPUProducts) > 0 {
		return "", errors.New("the CUDA provider loaded, but left a matrix product to the CPU")
	}
	return "ran a matrix product", checkSquare(square)
}

func tryTraining(o Options) (string, error) {
	b, err := Training(o)
	if err != nil {
		return "", err
	}
	defer b.Finalize()
	square, err := graph.CallOnce(b, func(x *graph.Node) *graph.Node { return graph.MatMul(x, x) },
		tensors.FromFlatDataAndDimensions(trialMatrix, 2, 2))
	if err != nil {
		return "", err
	}
	got, err := tensors.CopyFlatData[float32](square)
	if err != nil {
		return "", err
	}
	return b.Description(), checkSquare(got)
}
