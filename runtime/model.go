// Package runtime runs an exported model: text goes in, and the world's state, a confidence and an answer come out.
//
// It needs the ONNX Runtime library that "reseed setup" installs, and links no training code.
package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	goruntime "runtime"
	"slices"
	"sync"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/onnxrt"
	"github.com/reseed/reseed/internal/stepgraph"
)

// A Model is an open bundle. It is safe for concurrent use, and uses no CPU between calls.
type Model struct {
	parts  *bundle.Parts
	layout *layout.Layout
	info   Info
	graph  *stepgraph.Graph
	loop   *stepgraph.Loop // nil if the loops are in Go
	batch  int

	// lanes admits as many calls at once as the threads allow.
	lanes chan *lane
	// running is held for reading by every call, so that Close waits for them.
	running sync.RWMutex
	closed  bool

	sentences memo[*sentence]
	windows   memo[cache]
	openings  memo[story]
	answers   memo[string]
}

// An Option changes how a model is opened.
type Option func(*options)

type options struct {
	onnxrt.Options
	unchecked bool
	batch     int
	loop      *bool
}

// WithDevice computes on "cpu", the default, or "cuda". If CUDA cannot be loaded, Open fails.
func WithDevice(device string) Option { return func(o *options) { o.Device = device } }

// WithThreads bounds the cores that all calls of the model use together. The default is GOMAXPROCS.
func WithThreads(threads int) Option { return func(o *options) { o.Threads = threads } }

// WithBatchSize bounds the episodes in one call of the graph, to save memory. The default suits the device.
func WithBatchSize(episodes int) Option { return func(o *options) { o.batch = episodes } }

// WithLoop says whether whole stories run inside one call of ONNX Runtime, where the bundle has a graph for that. The
// results are the same. It is the default on CUDA, where the cache would otherwise cross the bus at each token.
func WithLoop(inGraph bool) Option { return func(o *options) { o.loop = &inGraph } }

// WithLibrary names the ONNX Runtime library, in place of the one that "reseed setup" installed.
func WithLibrary(path string) Option { return func(o *options) { o.Library = path } }

// WithoutChecksums opens a bundle even if it was altered. It is for finding out what changed, as parity does.
func WithoutChecksums() Option { return func(o *options) { o.unchecked = true } }

// wideNetwork is the width from which one call gains from several threads. Narrower ones run side by side instead.
const wideNetwork = 256

// gpuLanes lets Go prepare some batches of a narrow network while a GPU computes another.
const gpuLanes = 8

// Open loads the bundle at the root of folder.
func Open(folder fs.FS, opts ...Option) (*Model, error) {
	var o options
	for _, apply := range opts {
		apply(&o)
	}
	if o.Threads < 0 || o.batch < 0 {
		return nil, errors.New("threads and batch size cannot be negative")
	}
	o.Device, o.Threads = cmp.Or(o.Device, "cpu"), cmp.Or(o.Threads, goruntime.GOMAXPROCS(0))
	b, err := bundle.Read(folder)
	if err != nil {
		return nil, err
	}
	if b.Altered != nil && !o.unchecked {
		return nil, b.Altered
	}
	parts, err := bundle.Assemble(b.Card, b.Contents)
	if err != nil {
		return nil, fmt.Errorf("the bundle is %w: %w", ErrDamaged, err)
	}

	l, lanes := parts.Layout, 1
	if l.Width < wideNetwork && o.Device == "cpu" {
		lanes, o.Threads = o.Threads, 1
	} else if l.Width < wideNetwork {
		lanes, o.Threads = min(o.Threads, gpuLanes), 1
	}
	o.Spin = o.Threads > 1
	stages := map[layout.Arch][]stepgraph.Stage{
		layout.Recurrent: {stepgraph.Fields, stepgraph.Logits},
		layout.TwoPass:   {stepgraph.Latents, stepgraph.Fields, stepgraph.Logits},
		layout.TextOnly:  {stepgraph.Logits},
	}[l.Arch]
	m := &Model{parts: parts, layout: l, info: describe(&b.Manifest, o.Device), batch: cmp.Or(o.batch, math.MaxInt), lanes: make(chan *lane, lanes)}
	if m.graph, err = stepgraph.Open(b.Contents[bundle.GraphFile], l, stages, o.Options); err != nil {
		return nil, err
	}
	if loop := b.Contents[bundle.LoopFile]; loop != nil && *cmp.Or(o.loop, new(o.Device != "cpu")) {
		if m.loop, err = stepgraph.OpenLoop(loop, b.Contents[bundle.GraphFile], l, o.Options); err != nil {
			return nil, errors.Join(err, m.graph.Close())
		}
	}
	for range lanes {
		m.lanes <- &lane{Model: m}
	}
	return m, nil
}

// Close waits for the calls under way and frees the model. It may be repeated; later calls fail with ErrClosed.
func (m *Model) Close() error {
	m.running.Lock()
	defer m.running.Unlock()
	m.closed = true
	if m.loop != nil {
		return errors.Join(m.graph.Close(), m.loop.Close())
	}
	return m.graph.Close()
}

// enter keeps the model open until leave.
func (m *Model) enter(ctx context.Context) error {
	m.running.RLock()
	err := ctx.Err()
	if m.closed {
		err = ErrClosed
	}
	if err != nil {
		m.leave()
	}
	return err
}

func (m *Model) leave() { m.running.RUnlock() }

// onLane runs work on the first lane that is free. The caller must have entered.
func (m *Model) onLane(ctx context.Context, work func(*lane) error) error {
	select {
	case free := <-m.lanes:
		defer func() { m.lanes <- free }()
		return work(free)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Info describes a model.
type Info struct {
	// ID is a checksum of the whole bundle.
	ID           string `json:"id"`
	Architecture string `json:"architecture"`
	Precision    string `json:"precision"`
	Device       string `json:"device"`
	// World is the built-in world that the model was trained on, if any.
	World    string      `json:"world,omitempty"`
	Schema   envs.Schema `json:"schema"`
	Language string      `json:"language"`
	// Answers says that the model was trained to answer in words.
	Answers bool `json:"answers"`
	// Sessions says that NewSession works.
	Sessions bool `json:"sessions"`
	// NeedsStart says that a story must begin with a whole state.
	NeedsStart bool `json:"needs_start"`
}

func describe(m *bundle.Manifest, device string) Info {
	network := &m.Network
	return Info{
		ID: m.ID, Architecture: string(network.Arch), Precision: m.Precision, Device: device, World: m.Training.World,
		Schema: m.Schema, Language: m.Text.Language, Answers: network.AnswerLimit > 0, NeedsStart: m.Text.NeedsStart,
		Sessions: network.Arch == layout.Recurrent || network.Arch == layout.TwoPass && network.Marks == layout.EveryStep,
	}
}

// Info describes the model.
func (m *Model) Info() Info {
	info := m.info
	info.Schema.Entities = slices.Clone(info.Schema.Entities)
	for e := range info.Schema.Entities {
		fields := slices.Clone(info.Schema.Entities[e].Fields)
		for f := range fields {
			fields[f].Values = slices.Clone(fields[f].Values)
		}
		info.Schema.Entities[e].Fields = fields
	}
	return info
}
