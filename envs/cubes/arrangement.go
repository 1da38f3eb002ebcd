package cubes

import (
	"fmt"
	"strings"

	"github.com/reseed/reseed/envs"
)

// Size is the number of blocks, and of columns.
const Size = 5

// A Block is known by its colour.
type Block int

const (
	Red Block = iota
	Green
	Blue
	Purple
	Yellow
)

func (b Block) String() string { return [Size]string{"red", "green", "blue", "purple", "yellow"}[b] }

var numbers = [...]string{1: "one", "two", "three", "four", "five"}

// A Place is where a block is. Columns and levels count from 1, and level 1 is on the table.
type Place struct{ Column, Level int }

// An Arrangement gives the place of each Block.
type Arrangement [Size]Place

// A Move puts a block, with all that is above it, on top of another column.
type Move struct {
	Block  Block
	Column int
}

// Text returns the move's sentence, as the first action or as a later one.
func (m Move) Text(first bool) string {
	return envs.ActionText("picks up the "+m.Block.String()+" block and places it in column "+numbers[m.Column], first)
}

// Row returns the arrangement that episodes begin with: one block in each column, in the given order.
func Row(order [Size]Block) Arrangement {
	var a Arrangement
	for i, block := range order {
		a[block] = Place{Column: i + 1, Level: 1}
	}
	return a
}

// Arrangements returns all 15,120 arrangements, always in the same order.
func Arrangements() []Arrangement {
	all := []Arrangement{Row([Size]Block{Red, Green, Blue, Purple, Yellow})}
	seen := map[Arrangement]bool{all[0]: true}
	for i := 0; i < len(all); i++ {
		for _, move := range all[i].Moves() {
			if next := all[i].After(move); !seen[next] {
				seen[next] = true
				all = append(all, next)
			}
		}
	}
	return all
}

// Moves returns the 20 legal moves: any block, buried or not, to any column that it is not in.
func (a Arrangement) Moves() []Move {
	moves := make([]Move, 0, Size*(Size-1))
	for block, place := range a {
		for column := 1; column <= Size; column++ {
			if column != place.Column {
				moves = append(moves, Move{Block(block), column})
			}
		}
	}
	return moves
}

// After returns the arrangement after a legal move.
func (a Arrangement) After(m Move) Arrangement {
	from, height := a[m.Block], a.height(m.Column)
	for block, place := range a {
		if place.Column == from.Column && place.Level >= from.Level {
			a[block] = Place{m.Column, height + 1 + place.Level - from.Level}
		}
	}
	return a
}

func (a Arrangement) height(column int) (height int) {
	for _, place := range a {
		if place.Column == column {
			height++
		}
	}
	return height
}

// State returns {"red": {"column": 3, "level": 1}, ...} in maps of its own.
func (a Arrangement) State() envs.State { return a.stateSince(Arrangement{}, nil) }

// stateSince shares the maps of the blocks that have not moved since an earlier arrangement with that one's state.
func (a Arrangement) stateSince(earlier Arrangement, earlierState envs.State) envs.State {
	state := make(envs.State, Size)
	for block, place := range a {
		if name := Block(block).String(); place == earlier[block] {
			state[name] = earlierState[name]
		} else {
			state[name] = map[string]any{"column": place.Column, "level": place.Level}
		}
	}
	return state
}

// Answer describes the tallest stack, bottom to top. A tie goes to the lowest column.
func (a Arrangement) Answer() string {
	tallest := 1
	for column := 2; column <= Size; column++ {
		if a.height(column) > a.height(tallest) {
			tallest = column
		}
	}
	height := a.height(tallest)
	colours := make([]string, height)
	for block, place := range a {
		if place.Column == tallest {
			colours[place.Level-1] = Block(block).String()
		}
	}
	noun := "block"
	if height > 1 {
		noun, colours[height-1] = "blocks", "and "+colours[height-1]
	}
	return fmt.Sprintf("The tallest stack is in column %s and is %s %s tall. It consists of the %s %[3]s.",
		numbers[tallest], numbers[height], noun, strings.Join(colours, ", "))
}
