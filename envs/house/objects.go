package house

import "slices"

// A trait is a set of affordances and roles. They are hidden: no state and no text gives them.
type trait uint32

const (
	pickupable trait = 1 << iota
	openable
	toggleable
	fillable
	cookable
	food // can be sliced
	cleanable
	wettable
	heatable // can be hot or cold
	receptacleIn
	receptacleOn
	surface // furniture to put things on
	tap
	heater
	cup
	knife
	wiper

	flat      = pickupable | receptacleOn
	container = openable | receptacleIn
)

// An object is one kind of thing.
type object struct {
	name   string
	traits trait
}

// is reports whether the object has all of traits.
func (o *object) is(traits trait) bool { return o.traits&traits == traits }

// isAny reports whether the object has at least one of traits.
func (o *object) isAny(traits trait) bool { return o.traits&traits != 0 }

// objects are 100 object types of AI2-THOR. Their names and most of their affordances follow the attribute counts
// of PIGLeT (Zellers et al., ACL 2021, github.com/rowanz/piglet).
var objects = withImpliedTraits([]*object{
	{"alarm clock", pickupable},
	{"apple", pickupable | food},
	{"arm chair", receptacleOn | surface},
	{"baseball bat", pickupable},
	{"basket ball", pickupable},
	{"bathtub", toggleable | receptacleIn | tap},
	{"bed", receptacleOn | cleanable | surface},
	{"bench", receptacleOn | surface},
	{"blinds", openable},
	{"book", pickupable | openable | receptacleOn},
	{"bowl", pickupable | fillable | receptacleIn | cleanable | cup},
	{"box", pickupable | openable | receptacleIn},
	{"bread", pickupable | food | cookable},
	{"butter knife", pickupable | knife},
	{"cd", pickupable | receptacleOn},
	{"cabinet", openable | receptacleIn},
	{"candle", pickupable | toggleable},
	{"cell phone", pickupable | toggleable},
	{"chair", receptacleOn | surface},
	{"cloth", pickupable | cleanable | wiper},
	{"coffee machine", toggleable | receptacleIn},
	{"coffee table", receptacleOn | surface},
	{"counter top", receptacleOn | surface},
	{"credit card", pickupable},
	{"cup", pickupable | fillable | receptacleIn | cleanable | cup},
	{"curtains", 0},
	{"desk", receptacleOn | surface},
	{"desk lamp", toggleable},
	{"dining table", receptacleOn | surface},
	{"dish sponge", pickupable | wiper},
	{"drawer", openable | receptacleIn},
	{"dresser", receptacleOn | surface},
	{"egg", pickupable | food | cookable},
	{"floor lamp", toggleable},
	{"fork", pickupable | cleanable},
	{"fridge", openable | receptacleIn},
	{"garbage can", receptacleIn},
	{"hand towel", pickupable | wiper},
	{"hand towel holder", receptacleOn},
	{"house plant", wettable},
	{"kettle", pickupable | openable | fillable | toggleable},
	{"key chain", pickupable},
	{"knife", pickupable | knife},
	{"ladle", pickupable | cleanable},
	{"laptop", pickupable | openable | toggleable | receptacleOn},
	{"lettuce", pickupable | food},
	{"light switch", toggleable},
	{"microwave", openable | toggleable | receptacleIn | heater},
	{"mirror", cleanable},
	{"mug", pickupable | fillable | receptacleIn | cleanable | cup},
	{"newspaper", pickupable | receptacleOn},
	{"painting", 0},
	{"pan", pickupable | receptacleIn | cleanable},
	{"paper towel roll", pickupable | wiper},
	{"pen", pickupable},
	{"pencil", pickupable},
	{"pepper shaker", pickupable},
	{"pillow", pickupable | receptacleOn},
	{"plate", pickupable | receptacleOn | cleanable},
	{"plunger", pickupable},
	{"poster", 0},
	{"pot", pickupable | fillable | receptacleIn | cleanable},
	{"potato", pickupable | food | cookable},
	{"remote control", pickupable},
	{"salt shaker", pickupable},
	{"scrub brush", pickupable | wiper},
	{"shelf", receptacleOn | surface},
	{"shelving unit", receptacleOn | surface},
	{"shower curtain", openable},
	{"shower door", openable},
	{"shower glass", 0},
	{"shower head", toggleable},
	{"side table", receptacleOn | surface},
	{"sink", toggleable | receptacleIn | tap},
	{"soap bar", pickupable},
	{"soap bottle", pickupable},
	{"sofa", receptacleOn | surface},
	{"spatula", pickupable | cleanable},
	{"spoon", pickupable | cleanable},
	{"spray bottle", pickupable},
	{"statue", pickupable},
	{"stool", receptacleOn | surface},
	{"stove burner", toggleable | receptacleOn | heater},
	{"tv stand", receptacleOn | surface},
	{"teddy bear", pickupable},
	{"television", toggleable},
	{"tennis racket", pickupable},
	{"tissue box", pickupable | receptacleOn},
	{"toaster", toggleable | receptacleIn | heater},
	{"toilet", openable | receptacleIn},
	{"toilet paper", pickupable},
	{"toilet paper hanger", receptacleOn},
	{"tomato", pickupable | food},
	{"towel", pickupable | wiper},
	{"towel holder", receptacleOn},
	{"vase", pickupable},
	{"watch", pickupable},
	{"watering can", pickupable | fillable},
	{"window", 0},
	{"wine bottle", pickupable | fillable},
})

func withImpliedTraits(all []*object) []*object {
	for _, o := range all {
		if o.isAny(food | surface | knife) {
			o.traits |= cleanable
		}
		if o.isAny(cleanable | wiper) {
			o.traits |= wettable
		}
		if o.isAny(cleanable | fillable) {
			o.traits |= heatable
		}
	}
	return all
}

// The objects that a rule or a task singles out.
var (
	bread         = named("bread")
	coffeeMachine = named("coffee machine")
	fridge        = named("fridge")
	housePlant    = named("house plant")
	kettle        = named("kettle")
	microwave     = named("microwave")
	pan           = named("pan")
	pot           = named("pot")
	stoveBurner   = named("stove burner")
	toaster       = named("toaster")
)

func named(name string) *object {
	return objects[slices.IndexFunc(objects, func(o *object) bool { return o.name == name })]
}
