package onnxrt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"
)

// The element types of ONNX.
const onnxFloat, onnxInt32, onnxInt64, onnxBool = 1, 6, 7, 9

func declare(role string, kind int, names ...string) (text string) {
	for _, name := range names {
		text += fmt.Sprintf("%s { name: %q type { tensor_type { elem_type: %d } } }\n", role, name, kind)
	}
	return text
}

func model(t testing.TB, graph string) []byte {
	t.Helper()
	var m protos.ModelProto
	if err := prototext.Unmarshal([]byte(`ir_version: 10 opset_import { version: 21 } graph { name: "test" `+graph+`}`), &m); err != nil {
		t.Fatal(err)
	}
	data, err := proto.Marshal(&m)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func open(t testing.TB, graph string, inputs, outputs []string, o Options) *Session {
	t.Helper()
	s, err := Open(model(t, graph), inputs, outputs, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func floats(values ...float32) Tensor {
	return Tensor{Shape: []int64{int64(len(values))}, Floats: append([]float32{}, values...)}
}

func ints(values ...int32) Tensor {
	return Tensor{Shape: []int64{int64(len(values))}, Ints: append([]int32{}, values...)}
}

// cacheGraph appends to a cache, as a decoder does, and passes ids through.
var cacheGraph = `
	node { op_type: "Concat" input: ["past", "new"] output: "present" attribute { name: "axis" type: INT i: 0 } }
	node { op_type: "Identity" input: "ids" output: "same" }` +
	declare("input", onnxFloat, "past", "new") + declare("input", onnxInt32, "ids") +
	declare("output", onnxFloat, "present") + declare("output", onnxInt32, "same")

func openCache(t testing.TB) *Session {
	return open(t, cacheGraph, []string{"past", "new", "ids"}, []string{"present", "same"}, Options{Threads: 1})
}

// openLoop's graph multiplies x by itself as often as "turns" says.
func openLoop(t testing.TB, o Options) *Session {
	body := `name: "body"
		node { op_type: "Identity" input: "go" output: "again" }
		node { name: "square" op_type: "MatMul" input: ["before", "before"] output: "after" }` +
		declare("input", onnxInt64, "turn") + declare("input", onnxBool, "go") + declare("input", onnxFloat, "before") +
		declare("output", onnxBool, "again") + declare("output", onnxFloat, "after")
	body = strings.Replace(body, "elem_type: 7", "elem_type: 7 shape {}", 1)
	body = strings.Replace(body, "elem_type: 9", "elem_type: 9 shape {}", 1)
	graph := `
		node { name: "cast" op_type: "Cast" input: "turns" output: "count" attribute { name: "to" type: INT i: 7 } }
		node { name: "loop" op_type: "Loop" input: ["count", "", "x"] output: "y" attribute { name: "body" type: GRAPH g {` + body + `} } }` +
		declare("input", onnxInt32, "turns") + declare("input", onnxFloat, "x") + declare("output", onnxFloat, "y")
	return open(t, graph, []string{"turns", "x"}, []string{"y"}, o)
}

const forever = 1<<31 - 1

func runLoop(ctx context.Context, s *Session, turns int32, x float32) (float32, error) {
	y := Tensor{Shape: []int64{1, 1}, Floats: []float32{0}}
	err := s.Run(ctx, []Tensor{ints(turns), {Shape: []int64{1, 1}, Floats: []float32{x}}}, []Tensor{y})
	return y.Floats[0], err
}

func TestRunFollowsChangingBuffersAndShapes(t *testing.T) {
	s := openCache(t)
	rapid.Check(t, func(t *rapid.T) {
		// Slices of a few buffers, and shapes changed in place, meet every case of a kept binding.
		shapes := [5][2]int64{}
		floatRoom, intRoom := [3][16]float32{}, [2][8]int32{}
		for range 10 {
			rows := []int{rapid.IntRange(0, 2).Draw(t, "past"), rapid.IntRange(0, 2).Draw(t, "new")}
			rows = append(rows, rows[0]+rows[1])
			width, offset := rapid.IntRange(0, 2).Draw(t, "width"), rapid.IntRange(0, 1).Draw(t, "offset")
			var f [3]Tensor
			for i := range f {
				shapes[i] = [2]int64{int64(rows[i]), int64(width)}
				f[i] = Tensor{Shape: shapes[i][:], Floats: floatRoom[i][offset:][:rows[i]*width]}
				for j := range f[i].Floats {
					f[i].Floats[j] = rapid.Float32Range(-9, 9).Draw(t, "value")
				}
			}
			ids := rapid.SliceOfN(rapid.Int32(), 0, 3).Draw(t, "ids")
			var n [2]Tensor
			for i := range n {
				shapes[3+i][0] = int64(len(ids))
				n[i] = Tensor{Shape: shapes[3+i][:1], Ints: intRoom[i][offset:][:len(ids)]}
			}
			copy(n[0].Ints, ids)
			if err := s.Run(context.Background(), []Tensor{f[0], f[1], n[0]}, []Tensor{f[2], n[1]}); err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(f[2].Floats, slices.Concat(f[0].Floats, f[1].Floats)) || !slices.Equal(n[1].Ints, ids) {
				t.Fatalf("%v and %v gave %v; ids %v gave %v", f[0], f[1], f[2], ids, n[1])
			}
		}
	})
}

func TestRunRefusesWrongTensors(t *testing.T) {
	s := openCache(t)
	for want, spoil := range map[string]func(in, out []Tensor) []Tensor{
		"3 inputs":                 func(in, _ []Tensor) []Tensor { return in[:2] },
		`"past": exactly one`:      func(in, _ []Tensor) []Tensor { in[0].Floats = nil; return in },
		`"new": exactly one`:       func(in, _ []Tensor) []Tensor { in[1].Ints = []int32{1}; return in },
		`"new": 1 elements do not`: func(in, _ []Tensor) []Tensor { in[1].Shape[0] = 2; return in },
		"data type":                func(in, _ []Tensor) []Tensor { in[2] = floats(1); return in },
		"shape":                    func(in, out []Tensor) []Tensor { out[0] = floats(0, 0, 0); return in },
	} {
		in, out := []Tensor{floats(1), floats(2), ints(3)}, []Tensor{floats(0, 0), ints(0)}
		if err := s.Run(t.Context(), in, out); err != nil {
			t.Fatal(err)
		}
		if err := s.Run(t.Context(), spoil(in, out), out); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func TestRunKeepsNoLargeBuffer(t *testing.T) {
	s := openCache(t)
	big := make([]float32, keptElements+1)
	kept := weak.Make(&big[0])
	if err := s.Run(t.Context(), []Tensor{floats(1), floats(), ints()}, []Tensor{{Shape: []int64{1}, Floats: big[:1]}, ints()}); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	if kept.Value() != nil {
		t.Error("the session still holds the caller's large buffer")
	}
}

func TestCancellingStopsOnlyItsOwnRun(t *testing.T) {
	s := openLoop(t, Options{Threads: 1})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 20 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*50*time.Microsecond)
				if _, err := runLoop(ctx, s, forever, 1); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("a cancelled run gave %v", err)
				}
				cancel()
				if y, err := runLoop(t.Context(), s, 2, float32(i)); err != nil || y != float32(i*i*i*i) {
					t.Errorf("after a cancelled run, %d gave %v, %v", i, y, err)
				}
			}
		})
	}
	group.Wait()
}

func TestCloseWaitsForRunningCalls(t *testing.T) {
	s := openLoop(t, Options{Threads: 2, Spin: true})
	var started, finished sync.WaitGroup
	for range 4 {
		started.Add(1)
		finished.Go(func() {
			started.Done()
			for {
				if y, err := runLoop(t.Context(), s, 1000, -1); errors.Is(err, ErrClosed) {
					return
				} else if err != nil || y != 1 {
					t.Errorf("a run during Close gave %v, %v", y, err)
					return
				}
			}
		})
	}
	started.Wait()
	if err := errors.Join(s.Close(), s.Close()); err != nil {
		t.Error(err)
	}
	finished.Wait()
}

func TestOpenRefusesBadArguments(t *testing.T) {
	graph, names := model(t, cacheGraph), []string{"x"}
	for want, try := range map[string]func() (*Session, error){
		"cannot load the graph": func() (*Session, error) { return Open([]byte("not a graph"), names, names, Options{}) },
		"at least one input":    func() (*Session, error) { return Open(graph, nil, names, Options{}) },
		`unknown device "gpu"`:  func() (*Session, error) { return Open(graph, names, names, Options{Device: "gpu"}) },
		"negative":              func() (*Session, error) { return Open(graph, names, names, Options{Threads: -1}) },
	} {
		if _, err := try(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func TestCUDANeverRunsQuietlyOnTheCPU(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "p")
	graph := `node { op_type: "MatMul" input: ["x", "x"] output: "y" }` + declare("input", onnxFloat, "x") + declare("output", onnxFloat, "y")
	s, err := Open(model(t, graph), []string{"x"}, []string{"y"}, Options{Device: "cuda", Profile: prefix})
	if err != nil { // as on any machine without a GPU
		if !strings.Contains(err.Error(), "CUDA") {
			t.Errorf("the error does not name the cause: %v", err)
		}
		return
	}
	x, y := Tensor{Shape: []int64{1, 1}, Floats: []float32{3}}, Tensor{Shape: []int64{1, 1}, Floats: []float32{0}}
	if err := errors.Join(s.Run(t.Context(), []Tensor{x}, []Tensor{y}), s.Close()); err != nil {
		t.Fatal(err)
	}
	if p, err := ReadProfile(prefix); err != nil || len(p.CPUProducts) > 0 || y.Floats[0] != 9 {
		t.Errorf("got %v with %+v, %v", y.Floats, p, err)
	}
}

func TestOutOfMemoryIsRecognised(t *testing.T) {
	s := open(t, `
		node { op_type: "Cast" input: "shape" output: "wide" attribute { name: "to" type: INT i: 7 } }
		node { op_type: "ConstantOfShape" input: "wide" output: "huge" }
		node { op_type: "ReduceSum" input: "huge" output: "sum" }`+
		declare("input", onnxInt32, "shape")+declare("output", onnxFloat, "sum"), []string{"shape"}, []string{"sum"}, Options{})
	sum := []Tensor{{Shape: []int64{1, 1}, Floats: []float32{1}}}
	if err := s.Run(t.Context(), []Tensor{ints(1<<28, 1<<28)}, sum); !errors.Is(err, ErrOutOfMemory) {
		t.Errorf("more than any address space gave %v", err)
	}
	if err := s.Run(t.Context(), []Tensor{ints(2, 2)}, sum); err != nil || sum[0].Floats[0] != 0 {
		t.Errorf("a smaller run afterwards gave %v, %v", sum, err)
	}
}

func TestCUDAFailuresAreShortened(t *testing.T) {
	const around = "cuda_call.cc:154 onnxruntime::CudaCall(ERRTYPE) [with ERRTYPE = cudaError; bool THRW = true] %s ; GPU=0 ; hostname=h"
	for cause, full := range map[string]bool{
		"CUDA failure 2: out of memory":                true,
		"CUBLAS failure 3: CUBLAS_STATUS_ALLOC_FAILED": true,
		"CUDA failure 100: no CUDA-capable device":     false,
	} {
		if err := classify(fmt.Errorf(around, cause)); strings.TrimPrefix(err.Error(), "out of memory: ") != cause || errors.Is(err, ErrOutOfMemory) != full {
			t.Errorf("%s became %v", cause, err)
		}
	}
}
