package runtime

// LastCall gives the shape of the last call of a model with one lane.
func (m *Model) LastCall() (cached, computed int) {
	n := <-m.lanes
	m.lanes <- n
	return n.call.Past, n.call.Length
}

// HasLooped reports whether a model with one lane has run its loop graph.
func (m *Model) HasLooped() bool {
	n := <-m.lanes
	m.lanes <- n
	return n.loopCall.Text.Rows > 0
}
