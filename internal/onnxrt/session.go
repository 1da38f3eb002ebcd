package onnxrt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/reseed/reseed/internal/native"
)

// Options say where and how a Session runs. The zero value is the installed library on all cores of the CPU.
type Options struct {
	Library string // path of ONNX Runtime
	Device  string // "cpu" or "cuda"
	Threads int    // for each Run; 0 means GOMAXPROCS
	Spin    bool   // threads wait busily during a Run, which is faster on idle cores; they never do between Runs
	Profile string // prefix of a profile, which is complete after Close; see ReadProfile
}

// A Session is one loaded graph. It is safe for concurrent use.
type Session struct {
	inputs, outputs []string
	coldCUDA        atomic.Bool // no Run has finished yet, so the provider may load more libraries

	running sync.RWMutex // read-locked by Run, locked by Close
	session *ort.DynamicAdvancedSession

	idleLock sync.Mutex
	idle     []*call
}

// Open loads a serialised ONNX model. Run takes tensors in the order of the names given here.
func Open(graph []byte, inputs, outputs []string, o Options) (*Session, error) {
	cuda, err := native.IsCUDA(o.Device)
	if err != nil {
		return nil, err
	}
	if o.Threads < 0 {
		return nil, fmt.Errorf("the number of threads is negative (%d)", o.Threads)
	}
	if len(inputs) == 0 || len(outputs) == 0 {
		return nil, errors.New("a graph needs at least one input and one output")
	}
	library, err := Load(o.Library, cuda)
	if err != nil {
		return nil, err
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy()
	if err := o.apply(options); err != nil {
		return nil, err
	}
	if cuda {
		defer native.KeepSignals()()
		if err := addCUDA(options, library); err != nil {
			return nil, fmt.Errorf("cannot run on CUDA: %w", classify(err))
		}
	}
	session, err := ort.NewDynamicAdvancedSessionWithONNXData(graph, inputs, outputs, options)
	if err != nil {
		return nil, fmt.Errorf("ONNX Runtime %s cannot load the graph: %w", library.Version, classify(err))
	}
	s := &Session{inputs: slices.Clone(inputs), outputs: slices.Clone(outputs), session: session}
	s.coldCUDA.Store(cuda)
	return s, nil
}

// addCUDA puts the CUDA provider first. Nodes that it has no kernel for still go to the CPU: see ReadProfile.
func addCUDA(options *ort.SessionOptions, library Library) error {
	if library.Path != "" { // a host program that loaded the library also provides for it
		if err := native.PrepareORTForCUDA(library.Path); err != nil {
			return err
		}
	}
	provider, err := ort.NewCUDAProviderOptions()
	if err != nil {
		return err
	}
	defer provider.Destroy()
	if err := provider.Update(map[string]string{"use_tf32": "0"}); err != nil { // TF32 keeps 10 bits of a float32's 23
		return err
	}
	return options.AppendExecutionProviderCUDA(provider)
}

func (o Options) apply(options *ort.SessionOptions) error {
	spin := "0"
	if o.Spin {
		spin = "1"
	}
	err := errors.Join(
		options.SetIntraOpNumThreads(cmp.Or(o.Threads, runtime.GOMAXPROCS(0))),
		options.AddSessionConfigEntry("session.intra_op.allow_spinning", spin),
		options.AddSessionConfigEntry("session.force_spinning_stop", spin),
		options.AddSessionConfigEntry("session.x64quantprecision", "1"), // int8 products must not saturate without VNNI
		// A graph may say that its weights are in another file. Nothing lies below this path, so it cannot read one.
		options.AddSessionConfigEntry("session.model_external_initializers_file_folder_path", os.DevNull),
		options.SetLogSeverityLevel(ort.LoggingLevelFatal),
	)
	if err == nil && o.Profile != "" {
		err = options.EnableProfiling(o.Profile)
	}
	return err
}

// Run computes the outputs, which the caller has allocated with their exact shapes, and writes them in place.
// After an error their contents are undefined. Cancelling ctx stops the graph before its next node.
//
// Run is fastest when it gets the same buffers and shapes as the call before.
func (s *Session) Run(ctx context.Context, inputs, outputs []Tensor) error {
	if len(inputs) != len(s.inputs) || len(outputs) != len(s.outputs) {
		return fmt.Errorf("the graph has %d inputs and %d outputs, not %d and %d", len(s.inputs), len(s.outputs), len(inputs), len(outputs))
	}
	s.running.RLock()
	defer s.running.RUnlock()
	if s.session == nil {
		return ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	c, err := s.takeCall()
	if err != nil {
		return err
	}
	defer s.returnCall(c)
	if err := c.inputs.bind(s.inputs, inputs); err != nil {
		return err
	}
	if err := c.outputs.bind(s.outputs, outputs); err != nil {
		return err
	}
	cold := s.coldCUDA.Load()
	if cold {
		defer native.KeepSignals()()
	}
	if err := c.run(ctx, s.session); err != nil {
		return cmp.Or(ctx.Err(), classify(err))
	}
	if cold {
		s.coldCUDA.Store(false)
	}
	return nil
}

// Close waits for the running calls and frees the graph. It may be repeated.
func (s *Session) Close() error {
	s.running.Lock()
	defer s.running.Unlock()
	if s.session == nil {
		return nil
	}
	for _, c := range s.idle {
		c.destroy()
	}
	err := s.session.Destroy()
	s.session, s.idle = nil, nil
	return err
}

// takeCall and returnCall keep a free list. A sync.Pool would drop calls without freeing their native memory.
func (s *Session) takeCall() (*call, error) {
	s.idleLock.Lock()
	defer s.idleLock.Unlock()
	if len(s.idle) == 0 {
		return newCall(len(s.inputs), len(s.outputs))
	}
	c := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return c, nil
}

func (s *Session) returnCall(c *call) {
	c.inputs.release(keptElements)
	c.outputs.release(keptElements)
	s.idleLock.Lock()
	defer s.idleLock.Unlock()
	s.idle = append(s.idle, c)
}
