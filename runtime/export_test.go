package runtime

// LastCall gives the shape of the last call of a model with one lane.
func (m *Model) LastCall() (cached, computed int) {
	n := <-m.lanes
	m.lanes <- n
	return n.call.Past, n.call.Length
}
