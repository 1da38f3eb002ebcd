package house

import "math/rand/v2"

// A task casts its objects and lists its actions. The names are those of the paper's Table 5.
type task struct {
	name    string
	lengths []int
	build   func(p *plan)
}

func (t task) plan(r *rand.Rand) *plan {
	p := newPlan(r)
	t.build(p)
	return p
}

// lowLevelTasks are for training.
var lowLevelTasks = []task{
	{"put_X_on_Y", []int{2}, func(p *plan) { p.move(p.subject(having(pickupable)), p.cast(having(receptacleOn))) }},
	{"put_X_in_Y", []int{2, 4}, func(p *plan) { p.move(p.subject(having(pickupable)), p.cast(having(receptacleIn))) }},
	{"heat_X", []int{4, 5}, func(p *plan) {
		switch p.r.IntN(4) {
		case 0:
			p.run(p.subject(func(o *object) bool { return o.is(food) || o == pan || o == pot }), p.cast(the(stoveBurner)))
		case 1:
			p.run(p.subject(the(bread)), p.cast(the(toaster)))
		case 2:
			p.boil(p.subject(the(kettle)), p.surface())
		default:
			p.nuke(p.subject(func(o *object) bool { return o.isAny(food | cup) }))
		}
	}},
	{"fill_X", []int{4}, func(p *plan) { p.run(p.subject(having(fillable)), p.cast(having(tap))) }},
	{"brew_X", []int{4}, func(p *plan) { p.run(p.subject(having(cup)), p.cast(the(coffeeMachine))) }},
	{"clean_X", []int{4}, func(p *plan) { p.run(p.subject(having(pickupable|cleanable)), p.cast(having(tap))) }},
	{"slice_X", []int{2, 3}, func(p *plan) { p.cut(p.subject(having(food)), p.surfaceOrNowhere()) }},
	{"pour_X_onin_Y", []int{2}, func(p *plan) {
		x := p.subject(having(fillable))
		p.start.at(x).filled = true
		p.tip(x, p.cast((*object).takesPouring))
	}},
	{"wipe_X_dry", []int{2, 3}, func(p *plan) {
		x := p.subject((*object).takesWiping)
		p.start.at(x).wet = true
		p.rub(x, p.surfaceOrNowhere())
	}},
	{"wipe_X_clean", []int{2, 3}, func(p *plan) { p.rub(p.subject((*object).takesWiping), p.surfaceOrNowhere()).wet = true }},
}

// highLevelTasks are for testing. Each chains two or three low-level tasks, from the default condition.
var highLevelTasks = []task{
	{"stack_3", []int{6}, func(p *plan) {
		bottom, middle := p.cast(having(flat)), p.cast(having(flat))
		p.move(bottom, p.surface())
		p.move(middle, bottom)
		p.move(p.cast(having(pickupable)), middle)
	}},
	{"water_plants_using_X", []int{6}, func(p *plan) {
		x := p.cast(having(fillable))
		p.run(x, p.cast(having(tap)))
		p.tip(x, p.cast(the(housePlant)))
	}},
	{"toast_X", []int{7}, func(p *plan) {
		x := p.cast(the(bread))
		p.cut(x, p.surface())
		p.run(x, p.cast(the(toaster)))
	}},
	{"clean_and_dry_X", []int{7}, func(p *plan) {
		x := p.cast(func(o *object) bool { return o.is(pickupable|cleanable) && !o.isAny(food|wiper) })
		p.run(x, p.cast(having(tap)))
		p.rub(x, p.surface())
	}},
	{"stack_4", []int{8}, func(p *plan) {
		bottom, middle := p.cast(having(flat)), p.cast(having(flat))
		box := p.cast(having(container))
		p.move(p.cast(having(pickupable)), middle)
		p.move(middle, bottom)
		p.move(bottom, box)
	}},
	{"make_iced_coffee_in_X", []int{8}, func(p *plan) {
		x := p.cast(having(cup))
		p.run(x, p.cast(the(coffeeMachine)))
		p.move(x, p.cast(the(fridge)))
	}},
	{"cook_X", []int{9}, func(p *plan) {
		x := p.cast(having(food))
		p.run(x, p.cast(having(tap)))
		p.nuke(x)
	}},
	{"cook_and_remove_X", []int{9}, func(p *plan) {
		x, place := p.cast(having(food)), p.surface()
		p.cut(x, place)
		p.run(x, p.cast(the(stoveBurner)))
		p.move(x, place)
	}},
	{"brew_tea_in_X", []int{10}, func(p *plan) { p.pourBoilingWater(having(cup)) }},
	{"clean_large_X", []int{10}, func(p *plan) { p.pourBoilingWater(having(surface)) }},
}

func (p *plan) pourBoilingWater(target role) {
	x := p.cast(the(kettle))
	p.run(x, p.cast(having(tap)))
	p.boil(x, p.surface())
	p.tip(x, p.cast(target))
}
