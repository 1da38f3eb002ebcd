package house

import (
	"math/rand/v2"
	"slices"
)

// A role says which objects can play a part in a task.
type role func(*object) bool

func anything(*object) bool { return true }

func having(traits trait) role { return func(o *object) bool { return o.is(traits) } }

func the(wanted *object) role { return func(o *object) bool { return o == wanted } }

// A plan is an episode in the making: a starting scene that gains objects, and the actions to do in it.
type plan struct {
	r       *rand.Rand
	start   scene
	free    []slot // in random order
	actions []action
}

func newPlan(r *rand.Rand) *plan {
	p := &plan{r: r, free: []slot{1, 2, 3, 4}}
	r.Shuffle(slots, func(i, j int) { p.free[i], p.free[j] = p.free[j], p.free[i] })
	return p
}

// cast puts an object that fits, and is not in the scene yet, into a free slot. If there is none it returns nowhere.
func (p *plan) cast(fits role) slot {
	choices := make([]*object, 0, 128)
	for _, o := range objects {
		if fits(o) && !slices.ContainsFunc(p.start[:], func(it item) bool { return it.object == o }) {
			choices = append(choices, o)
		}
	}
	if len(choices) == 0 {
		return nowhere
	}
	x := p.free[0]
	p.free = p.free[1:]
	p.start.at(x).object = oneOf(p.r, choices)
	return x
}

// subject casts the object that a low-level task is about, in a varied condition.
func (p *plan) subject(fits role) slot {
	x := p.cast(fits)
	p.vary(p.start.at(x))
	return x
}

// vary gives an item each condition that an opening can state, hot and cold included, with the same chance.
func (p *plan) vary(it *item) {
	const chance = 0.25
	it.setWet(p.happens(chance))
	it.setCooked(p.happens(chance))
	it.setClean(p.happens(chance))
	it.setFilled(p.happens(chance))
	it.sliced = p.happens(chance) && it.is(food)
	if p.happens(2 * chance) {
		it.setTemperature(oneOf(p.r, []temperature{hot, cold}))
	}
}

// settle fills the free slots with bystanders and fixes the start that changes of mass are counted from.
func (p *plan) settle() {
	for len(p.free) > 0 {
		p.cast(anything)
	}
	for i := range p.start {
		p.start[i].startedFilled = p.start[i].filled
	}
}

func (p *plan) happens(chance float64) bool { return p.r.Float64() < chance }

func oneOf[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }

func (p *plan) add(v verb, x, y slot) { p.actions = append(p.actions, action{v, x, y}) }

// move puts x in or on y, which it opens before and closes after if y is a container.
func (p *plan) move(x, y slot) {
	if p.start.at(y).is(container) {
		p.add(open, y, nowhere)
		defer p.add(shut, y, nowhere)
	}
	p.add(pick, x, nowhere)
	p.add(put, x, y)
}

func (p *plan) turnOnAndOff(y slot) {
	p.add(turnOn, y, nowhere)
	p.add(turnOff, y, nowhere)
}

func (p *plan) run(x, appliance slot) {
	p.move(x, appliance)
	p.turnOnAndOff(appliance)
}

func (p *plan) boil(kettle, place slot) {
	p.move(kettle, place)
	p.turnOnAndOff(kettle)
}

func (p *plan) nuke(x slot) {
	oven := p.cast(the(microwave))
	p.move(x, oven)
	p.add(turnOn, oven, nowhere)
}

func (p *plan) tip(x, y slot) {
	p.add(pick, x, nowhere)
	p.add(pour, x, y)
}

// use slices or wipes x with a tool, and then puts the tool on place unless that is nowhere.
func (p *plan) use(v verb, x, tool, place slot) {
	p.add(pick, tool, nowhere)
	p.add(v, x, tool)
	if place != nowhere {
		p.add(put, tool, place)
	}
}

func (p *plan) cut(x, place slot) { p.use(slice, x, p.cast(having(knife)), place) }

// rub returns the wiper.
func (p *plan) rub(x, place slot) *item {
	tool := p.cast(having(wiper))
	p.use(wipe, x, tool, place)
	return p.start.at(tool)
}

func (p *plan) surface() slot { return p.cast(having(surface)) }

// surfaceOrNowhere picks between the two variants of a task that uses a tool.
func (p *plan) surfaceOrNowhere() slot {
	if p.happens(0.5) {
		return nowhere
	}
	return p.surface()
}
