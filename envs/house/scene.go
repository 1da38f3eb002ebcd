package house

// slots is the number of objects in an episode.
const slots = 4

// A slot is an object's place in the opening sentence, from 1.
type slot int

// nowhere is the parent of an object that is not in or on anything.
const nowhere slot = 0

type temperature int

const (
	room temperature = iota
	hot
	cold
)

func (t temperature) String() string { return [...]string{"room", "hot", "cold"}[t] }

// An item is an object and its condition. The zero condition is the default.
type item struct {
	*object
	wet, cooked, clean, filled, open, held, sliced, on bool
	temperature                                        temperature
	parent                                             slot
	startedFilled                                      bool
}

// The effects below apply only to an object that has the affordance.

func (it *item) setWet(wet bool)       { it.wet = wet && it.is(wettable) }
func (it *item) setCooked(cooked bool) { it.cooked = cooked && it.is(cookable) }
func (it *item) setClean(clean bool)   { it.clean = clean && it.is(cleanable) }
func (it *item) setFilled(filled bool) { it.filled = filled && it.is(fillable) }

func (it *item) setTemperature(t temperature) {
	if it.is(heatable) {
		it.temperature = t
	}
}

// A scene is the whole world at one moment.
type scene [slots]item

func (s *scene) at(x slot) *item { return &s[x-1] }

type verb int

const (
	pick verb = iota
	put
	open
	shut
	turnOn
	turnOff
	pour
	slice
	wipe
	verbs // their number
)

// An action is done to x. For put and pour, y is the target; for slice and wipe, the tool.
type action struct {
	verb verb
	x, y slot
}

// do carries out a legal action.
func (s *scene) do(a action) {
	x := s.at(a.x)
	switch a.verb {
	case pick:
		x.held, x.parent = true, nowhere
	case put:
		x.held, x.parent = false, a.y
	case open:
		x.open = true
	case shut:
		x.open = false
		if x.object == fridge {
			s.eachContent(a.x, func(it *item) { it.setTemperature(cold) })
		}
	case turnOn:
		x.on = true
		if x.object == kettle {
			x.temperature = hot
		}
		s.eachContent(a.x, x.workOn)
	case turnOff:
		x.on = false
	case pour:
		y := s.at(a.y)
		x.filled = false
		if y.setTemperature(x.temperature); y.is(fillable) {
			y.filled = true
		} else {
			y.setWet(true)
		}
	case slice:
		x.sliced = true
	case wipe:
		if tool := s.at(a.y); tool.wet {
			x.setClean(true)
			x.setWet(true)
		} else if x.wet {
			x.wet, tool.wet = false, true
		}
	}
}

// workOn is what an appliance does to one of its contents when it is turned on.
func (o *object) workOn(it *item) {
	switch {
	case o.is(tap):
		it.setWet(true)
		it.setClean(true)
		it.setFilled(true)
		it.setTemperature(room)
	case o == coffeeMachine:
		it.setFilled(true)
		it.setTemperature(hot)
	case o.is(heater):
		it.setCooked(true)
		it.setTemperature(hot)
	}
}

// eachContent visits what is directly in or on y.
func (s *scene) eachContent(y slot, visit func(*item)) {
	for i := range s {
		if s[i].parent == y {
			visit(&s[i])
		}
	}
}

// allows reports whether an action makes sense now.
func (s *scene) allows(a action) bool {
	x := s.at(a.x)
	if !s.inReach(a.x) {
		return false
	}
	switch a.verb {
	case pick:
		return x.is(pickupable) && !s.holdsAnything()
	case open, shut:
		return x.is(openable) && x.open == (a.verb == shut)
	case turnOn, turnOff:
		return x.is(toggleable) && x.on == (a.verb == turnOff)
	}
	y := s.at(a.y)
	if !s.inReach(a.y) || s.within(a.y, a.x) {
		return false
	}
	switch a.verb {
	case put:
		return x.held && y.isAny(receptacleIn|receptacleOn) && !y.isShut()
	case pour:
		return x.held && x.filled && y.takesPouring()
	case slice:
		return y.held && y.is(knife) && x.is(food)
	default:
		return y.held && y.is(wiper) && x.takesWiping()
	}
}

func (v verb) takesTwo() bool { return v == put || v == pour || v == slice || v == wipe }

func (o *object) takesPouring() bool { return o.isAny(fillable|surface) || o == housePlant }

func (o *object) takesWiping() bool { return o.is(cleanable) && !o.is(wiper) }

func (it *item) isShut() bool { return it.is(container) && !it.open }

func (s *scene) holdsAnything() bool {
	for i := range s {
		if s[i].held {
			return true
		}
	}
	return false
}

// inReach reports whether x is in no closed container.
func (s *scene) inReach(x slot) bool {
	for y := s.at(x).parent; y != nowhere; y = s.at(y).parent {
		if s.at(y).isShut() {
			return false
		}
	}
	return true
}

// within reports whether x is y, or is in or on it at any depth.
func (s *scene) within(x, y slot) bool {
	for x != y && x != nowhere {
		x = s.at(x).parent
	}
	return x == y
}
