package export

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"

	"github.com/reseed/reseed/internal/bundle"
	"github.com/reseed/reseed/internal/layout"
	"github.com/reseed/reseed/internal/stepgraph"
)

const (
	intType   = protos.TensorProto_INT32
	floatType = protos.TensorProto_FLOAT
	boolType  = protos.TensorProto_BOOL
)

// A looper wraps a step graph in an ONNX Loop, so that a GPU keeps the cache and the states between the calls.
type looper struct {
	*scope
	*layout.Layout
	past, present []string
	cacheType     dataType
}

// wrapInLoop returns the loop graph for a step graph's file, whose weights it refers to. A linked network has none,
// since what it is fed is worked out in Go from each new state.
func wrapInLoop(file []byte, l *layout.Layout) ([]byte, error) {
	if l.Links != nil {
		return nil, nil
	}
	model := &protos.ModelProto{}
	if err := proto.Unmarshal(file, model); err != nil {
		return nil, err
	}
	graph := &protos.GraphProto{Name: "loop"}
	p := &looper{
		scope: &scope{editor: edit(graph), step: edit(model.Graph)}, Layout: l,
		past: stepgraph.CacheNames(l, "past"), present: stepgraph.CacheNames(l, "present"), cacheType: floatType,
	}
	p.fresh = 1 << 16 // clear of the step graph's names
	if p.step.source(p.present[0], "Cast") != "" {
		p.cacheType = protos.TensorProto_FLOAT16
	}
	results := p.story
	if l.Arch == layout.Recurrent {
		results = p.steps
	}
	inputs, outputs := stepgraph.LoopPorts(l)
	for i, result := range results() {
		p.nodes = append(p.nodes, &node{OpType: "Identity", Input: []string{result}, Output: []string{outputs[i].Name}})
	}
	graph.Node, graph.Input, graph.Output = p.nodes, declare(inputs), declare(outputs)
	graph.Initializer = append(graph.Initializer, referTo(file, model.Graph.Initializer)...)
	return proto.Marshal(&protos.ModelProto{IrVersion: model.IrVersion, OpsetImport: model.OpsetImport, ProducerName: model.ProducerName, Graph: graph})
}

func declare(ports []stepgraph.Port) (values []*protos.ValueInfoProto) {
	for _, port := range ports {
		v, shape := value(port.Name, intType), &protos.TensorShapeProto{}
		if port.Float {
			v = floatValue(port.Name)
		}
		for _, axis := range port.Axes {
			shape.Dim = append(shape.Dim, &protos.TensorShapeProto_Dimension{Value: &protos.TensorShapeProto_Dimension_DimParam{DimParam: axis}})
		}
		v.Type.GetTensorType().Shape, values = shape, append(values, v)
	}
	return values
}

// referTo turns the tensors of a file, in its order, into ONNX's external data within that file.
func referTo(file []byte, tensors []*protos.TensorProto) []*protos.TensorProto {
	const worthIt = 128 // shapes and axes must stay in the graph
	from := 0
	for _, t := range tensors {
		if len(t.RawData) < worthIt {
			continue
		}
		from += bytes.Index(file[from:], t.RawData)
		t.ExternalData = []*protos.StringStringEntryProto{
			{Key: "location", Value: bundle.GraphFile}, {Key: "offset", Value: strconv.Itoa(from)}, {Key: "length", Value: strconv.Itoa(len(t.RawData))},
		}
		from, t.RawData, t.DataLocation = from+len(t.RawData), nil, protos.TensorProto_EXTERNAL
	}
	return tensors
}

// steps encodes a recurrent network's windows, then takes the slots through them, a step in each turn.
func (p *looper) steps() []string {
	words := p.call(map[string]string{"ids": "ids", "positions": "positions", "mask": "mask"}, p.present...)
	zeros := p.add("Sub", "slots", "slots")
	sight := p.along(1, "Gather", "mask", p.number(0)) // of each window's first word
	allSlots := p.cast(zeros, floatType)
	going, state := p.carry(boolType, p.constant("true", boolType, []byte{1})), p.carry(intType, p.add("Gather", "observed", p.number(0)))
	values := []*carried{state}

	b := p.body()
	window, observed := b.add("Gather", "windows", turn), b.add("Gather", "observed", turn)
	refed := p.write(b, b.add("Where", b.add("Less", observed, b.number(0)), state.current, observed))
	if p.History > 0 {
		earlier := p.carry(floatType, p.columns("refed", p.Columns, (p.History+1)*p.Columns))
		refed = b.along(2, "Concat", refed, earlier.current)
		earlier.next, values = b.columns(refed, 0, p.History*p.Columns), append(values, earlier)
	}
	inputs := map[string]string{
		"ids": "slots", "positions": zeros, "read": "read", "refed": b.add("Pad", refed, b.axes(0, 0, 0, 0, 0, int64(2*p.Columns))),
		"mask": b.add("Add", b.unsqueeze(b.along(1, "Concat", b.add("Gather", sight, window), allSlots), 1), p.unsqueeze(allSlots, 2)),
	}
	for i, name := range p.past {
		inputs[name] = b.add("Gather", words[i], window)
	}
	best, against := p.snap(b, b.call(inputs, stepgraph.Fields.String())[0])
	going.next, state.next = going.current, best
	turns := p.add("Gather", p.add("Shape", "windows"), p.number(0))
	return p.loop(b, turns, going, values, &carried{dataType: intType, next: best}, &carried{dataType: floatType, next: against})[len(values):]
}

// write is layout.WriteState, from [batch, groups] to [batch, rows, columns].
func (p *looper) write(s *scope, state string) string {
	const noValue = math.MinInt32
	groups, values := make([]int32, p.StateRows*p.Columns), slices.Repeat([]int32{noValue}, p.StateRows*p.Columns)
	for g, group := range p.Groups {
		for value, column := range group.Columns {
			groups[group.Row*p.Columns+column], values[group.Row*p.Columns+column] = int32(g), int32(value)
		}
	}
	shape := []int64{int64(p.StateRows), int64(p.Columns)}
	return s.cast(s.add("Equal", s.along(1, "Gather", state, s.ints(groups, shape...)), s.ints(values, shape...)), floatType)
}

// snap is layout.Snap, from [batch, rows, columns] to [batch, groups].
func (p *looper) snap(s *scope, fields string) (state, against string) {
	most := 0
	for _, group := range p.Groups {
		most = max(most, len(group.Columns))
	}
	// A group with fewer values is padded with a cell past the last, which cannot win.
	cells := slices.Repeat([]int32{int32(p.StateRows * p.Columns)}, len(p.Groups)*most)
	for g, group := range p.Groups {
		for value, column := range group.Columns {
			cells[g*most+value] = int32(group.Row*p.Columns + column)
		}
	}
	flat := s.add("Pad", s.along(1, "Flatten", fields), s.axes(0, 0, 0, 1), s.floats("hidden", []float32{layout.Hidden}))
	state, against = s.choose(s.along(1, "Gather", flat, s.ints(cells, int64(len(p.Groups)), int64(most))), most)
	return s.add("Squeeze", state, s.axes(2)), s.add("Squeeze", against, s.axes(2))
}

// story reads two-pass's latents, feeds them back, and writes the answer.
func (p *looper) story() (results []string) {
	inputs := map[string]string{"ids": "ids", "positions": "positions", "mask": "mask", "read": "read"}
	if p.Arch == layout.TwoPass {
		first := p.call(inputs, stepgraph.Fields.String(), stepgraph.Latents.String())
		if results = first[:1]; !p.Implicit {
			table := p.add("Pad", p.along(2, "Flatten", first[1]), p.axes(1, 0, 0, 0))
			inputs["refed"] = p.add("Gather", table, "sources")
			inputs["ids"] = p.add("Where", p.add("Greater", "sources", p.number(0)), p.number(p.Refed()), "ids")
		}
	}
	if p.AnswerLimit == 0 {
		return results
	}
	inputs["read"] = "edges"
	return append(results, p.decode(p.call(inputs, append([]string{stepgraph.Logits.String()}, p.present...)...))...)
}

// decode takes the logits after each row's EDGE, and the cache. It adds a token in each turn, until all rows have ended.
func (p *looper) decode(context []string) []string {
	heads := p.HeadTokens()
	tokenOf, edge, places := p.ints(heads, int64(len(heads))), p.number(p.Edge()), p.count(p.AnswerLimit)
	next := func(s *scope, logits string) (token, against string) { // [batch, 1]
		best, against := s.choose(s.along(1, "Flatten", logits), len(heads))
		return s.add("Gather", tokenOf, best), against
	}
	unended := func(s *scope, token string) string { return s.cast(s.add("Not", s.add("Equal", token, edge)), intType) }
	some := func(s *scope, live string) string {
		return s.add("Greater", s.with(s.op("ReduceMax", []string{live}), integer("keepdims", 0)), s.number(0))
	}
	first, firstAgainst := next(p.scope, context[0])
	rows := p.unsqueeze(p.add("Range", p.number(0), p.cast(p.add("Gather", p.add("Shape", "ids"), p.number(0)), intType), p.number(1)), 1)
	tokens := p.carry(intType, p.add("Expand", first, p.axes(1, int64(p.AnswerLimit))))
	against := p.carry(floatType, p.add("Expand", firstAgainst, p.axes(1, int64(p.AnswerLimit))))
	token, live := p.carry(intType, first), p.carry(intType, unended(p.scope, first))
	position := p.carry(intType, p.add("Gather", p.add("Reshape", "positions", p.axes(-1)), "edges"))
	mask := p.carry(floatType, p.add("Gather", p.along(2, "Flatten", "mask"), "edges"))
	going, values := p.carry(boolType, some(p.scope, live.first)), []*carried{tokens, against, token, live, position, mask}

	b := p.body()
	position.next = b.add("Min", b.add("Add", position.current, b.number(1)), b.number(int32(p.Positions-1))) // Go refuses what goes past
	mask.next = b.add("Pad", mask.current, b.axes(0, 0, 0, 0, 0, 1))
	inputs := map[string]string{"ids": token.current, "positions": position.next, "mask": mask.next, "read": rows}
	var cache []*carried
	for i, name := range p.past {
		cache = append(cache, p.carry(p.cacheType, context[1+i]))
		inputs[name] = cache[i].current
	}
	results := b.call(inputs, append([]string{stepgraph.Logits.String()}, p.present...)...)
	for i, part := range cache {
		part.next = b.joined(part.current, results[1+i])
	}
	chosen, chosenAgainst := next(b, results[0])
	here := b.add("Equal", places, b.add("Add", b.cast(turn, intType), b.number(1)))
	tokens.next, against.next = b.add("Where", here, chosen, tokens.current), b.add("Where", here, chosenAgainst, against.current)
	token.next, live.next = chosen, b.add("Mul", live.current, unended(b, chosen))
	going.next = some(b, live.next)
	turns := p.add("Squeeze", p.axes(int64(p.AnswerLimit-1)))
	return p.loop(b, turns, going, append(values, cache...))[:2]
}

// joined finds where the step graph puts a part of the cache before its new tokens.
func (s *scope) joined(past, present string) string {
	i := slices.IndexFunc(s.nodes, func(n *node) bool { return n.OpType == "Concat" && slices.Equal(n.Input, []string{past, present}) })
	return s.nodes[i].Output[0]
}
