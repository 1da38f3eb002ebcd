package backend

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/reseed/reseed/internal/native"
)

// checkGradient has goroutines share one executable for the gradient of sum(tanh(x w)) by w, which is known.
func checkGradient(t *testing.T, b compute.Backend, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	defer b.Finalize()
	gradient := graph.MustNewExec(b, func(x, w *graph.Node) *graph.Node {
		return autodiff.Gradient(graph.ReduceAllSum(graph.Tanh(graph.MatMul(x, w))), w)[0]
	})
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for step := range 20 {
				x := []float32{float32(worker), float32(step) / 10}
				result, err := gradient.Call1([][]float32{x}, [][]float32{{0.5}, {-1}})
				if err != nil {
					t.Error(err)
					return
				}
				slope := 1 - math.Pow(math.Tanh(float64(x[0]/2-x[1])), 2)
				for i, got := range result.Value().([][]float32) {
					if want := slope * float64(x[i]); !(math.Abs(float64(got[0])-want) < 1e-5) {
						t.Errorf("at %v, got %v, want %v", x, got[0], want)
					}
				}
			}
		})
	}
	group.Wait()
}

// checkOutOfMemory asks for a result larger than any address space.
func checkOutOfMemory(t *testing.T, o Options) {
	t.Helper()
	b, err := Training(o)
	if err != nil {
		t.Fatal(err)
	}
	defer b.Finalize()
	_, err = graph.CallOnce(b, func(x *graph.Node) *graph.Node {
		return graph.Add(graph.Iota(x.Graph(), shapes.Make(dtypes.Float32, 1<<14, 1<<14, 1<<14, 1<<14), 0), x)
	}, float32(1))
	if !OutOfMemory(err) || OutOfMemory(nil) || OutOfMemory(errors.New("wrong shape")) {
		t.Errorf("not told apart from other errors: %v", err)
	}
}

func TestTrainingOnTheCPU(t *testing.T) {
	t.Setenv(native.PluginVariable, "/for/the/other/device/xla_cuda_plugin.so")
	b, err := Training(Options{Threads: 1})
	checkGradient(t, b, err)
	checkOutOfMemory(t, Options{})
}

func TestReference(t *testing.T) {
	b, err := Reference(1)
	checkGradient(t, b, err)
}

// Standard output holds a command's results, so opening a backend must add nothing to it.
func ExampleReference() {
	b, err := Reference(2)
	if err != nil {
		panic(err)
	}
	defer b.Finalize()
	fmt.Println(graph.MustExecOnce(b, graph.Square, float32(3)).Value())
	// Output: 9
}

func TestTracingKeepsTheGraphOnTheCPU(t *testing.T) {
	b, err := Tracing(Options{Device: "cuda", Threads: 3})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Finalize()
	if !b.KeepModelProto() || b.SessionConfig().IntraOpNumThreads != 3 || !strings.Contains(b.Description(), "CPU") {
		t.Errorf("got %s with %+v", b.Description(), b.SessionConfig())
	}
}

func TestAWrongPluginIsAnErrorThatNamesIt(t *testing.T) {
	library, err := native.ORTLibrary("", false)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, c := range []struct{ device, name, want string }{
		{"cuda", "", "does not exist"},
		{"cuda", "xla_cpu.so", "the name of a CUDA plugin"},
		{"cpu", "xla_cuda.so", "--device cuda"},
		{"cpu", "a,b.so", "comma"},
		{"cpu", "other.so", "GetPjrtApi"},
	} {
		plugin := filepath.Join(dir, "absent.so")
		if c.name != "" {
			plugin = filepath.Join(dir, c.name)
			if err := os.Symlink(library, plugin); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := Training(Options{Device: c.device, XLAPlugin: plugin}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestDiagnoseFailsOnlyForTheDeviceAskedFor(t *testing.T) {
	t.Setenv(native.PluginVariable, "/absent/xla_cuda_plugin.so")
	for _, device := range []string{"cpu", "cuda"} {
		found := map[string]Finding{}
		err := Diagnose(t.Context(), Options{Device: device}, func(f Finding) { found[f.Check] = f })
		for _, check := range []string{"ONNX Runtime", "inference on the CPU", "training on the CPU"} {
			if f := found[check]; f.Detail == "" || f.Fault != nil {
				t.Errorf("%s: %+v", check, f)
			}
		}
		if cuda := device == "cuda"; (err != nil) != cuda || (found["training on CUDA"].Fault != nil) != cuda {
			t.Errorf("for %s: %v with %+v", device, err, found)
		}
	}
}

func TestStartingPrintsNothingWithoutAHome(t *testing.T) {
	child := exec.Command(os.Args[0], "-test.list=^$")
	child.Env = []string{"GOCOVERDIR=" + t.TempDir()}
	if output, err := child.CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("got %q, %v", output, err)
	}
}
