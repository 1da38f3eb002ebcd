package layout

import "slices"

// A Relation says how a token of a linked network stands to a key that it sees. Each head learns a bias for each.
type Relation int32

// Reach is the offset from which words, or slots, count as far apart.
const Reach = 3

// The relations. Zero is none, as within an answer.
const (
	// SameWord and SameSlot lie amid the offsets from -Reach to Reach.
	SameWord Relation = 1 + Reach
	SameSlot          = SameWord + 2*Reach + 1

	// A slot's name is a word that names one of its values, or calls it.
	WordToSlot = SameSlot + Reach + 1
	NameToSlot = WordToSlot + 1

	// The rest are a slot's.
	ToWord = NameToSlot + 1
	ToName = ToWord + 1

	// LastTurn and OlderTurn each begin the relations to a key of that age.
	LastTurn  = ToName + 1
	OlderTurn = LastTurn + pastRelations

	Relations = int(OlderTurn + pastRelations)
)

const (
	pastWord Relation = iota
	pastName
	pastOther
	pastItself
	pastAlike // another slot, which had one of the values that this one has
	pastRelations
)

// A seat is what relations need to know about a token.
type seat struct {
	turn, index, key int
	slot             bool
	symbols, calls   []int
}

func (s *seat) shares(other *seat) bool {
	for _, symbol := range s.symbols {
		if slices.Contains(other.symbols, symbol) {
			return true
		}
	}
	return false
}

func (s *seat) names(slot *seat) bool { return s.shares(slot) || slices.Contains(s.calls, slot.index) }

func (s *seat) relationTo(key *seat) Relation {
	offset, age := Relation(min(max(key.index-s.index, -Reach), Reach)), OlderTurn
	if key.turn == s.turn-1 {
		age = LastTurn
	}
	switch now := key.turn == s.turn; {
	case !s.slot && !key.slot:
		return SameWord + offset
	case !s.slot && s.names(key):
		return NameToSlot
	case !s.slot:
		return WordToSlot
	case now && key.slot:
		return SameSlot + offset
	case now && key.names(s):
		return ToName
	case now:
		return ToWord
	case !key.slot && key.names(s):
		return age + pastName
	case !key.slot:
		return age + pastWord
	case s.index == key.index:
		return age + pastItself
	case s.shares(key):
		return age + pastAlike
	}
	return age + pastOther
}
