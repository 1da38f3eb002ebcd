package maze

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a world and of its partitions.
const (
	MaxFileBytes = 4 << 20
	MaxCells     = 1 << 20 // of the floor
	MaxObstacles = 4096    // walls and pits together
	MaxRegions   = 50_000
	MaxTiles     = 1 << 22 // the pieces into which all the edges of boxes cut the floor
)

// A World is a floor with obstacles, as a map file gives it.
type World struct {
	Name  string `json:"name,omitempty"`
	Floor Box    `json:"floor"`
	Walls []Box  `json:"walls,omitempty"`
	Pits  []Box  `json:"pits,omitempty"`
	// Block slides in the direction Push (north if empty) until it lies in a pit, where it is a bridge.
	Block *Box   `json:"block,omitzero"`
	Push  string `json:"push,omitempty"`
	Start *Point `json:"start"`
	Goal  *Point `json:"goal"`
	// StartArea is where the walks of a reference may begin. Without it they begin at Start.
	StartArea *Box `json:"start_area,omitzero"`
	// Cell is the length of a walker's step, 0.5 if it is left out.
	Cell float64 `json:"cell,omitzero"`

	// simulatorShift is what to add to x in a partition that has the frame of STAR's simulator.
	simulatorShift float64
}

// Worlds names the built-in worlds.
var Worlds = []string{"ant-maze", "ant-fall"}

// Builtin returns one of Worlds, as Figure 1 of Ma, Nguyen and Xu (2025) draws it, or nil.
func Builtin(name string) *World {
	switch name {
	case "ant-maze":
		return &World{
			Name: name, Floor: Box{0, 0, 20, 20}, Walls: []Box{{0, 8, 16, 16}},
			Start: &Point{0, 0}, Goal: &Point{0, 16}, StartArea: &Box{0, 0, 2, 3},
		}
	case "ant-fall":
		return &World{
			Name: name, Floor: Box{0, 0, 24, 32}, Pits: []Box{{0, 16, 24, 20}}, Block: &Box{22, 4, 24, 8},
			Start: &Point{0, 0}, Goal: &Point{0, 24}, StartArea: &Box{0, 0, 4.5, 2}, simulatorShift: 8,
		}
	}
	return nil
}

// ReadWorld reads a map file, which is a World in JSON. Errors call the input name.
func ReadWorld(r io.Reader, name string) (*World, error) {
	data, err := readText(r, name)
	if err != nil {
		return nil, err
	}
	world := &World{Name: name}
	if err := json.Unmarshal(data, world, json.RejectUnknownMembers(true)); err != nil {
		offset, cause := explainJSON(err)
		return nil, fmt.Errorf("%s:%d: %s", name, 1+bytes.Count(data[:min(int(offset), len(data))], []byte("\n")), cause)
	}
	if _, err := newTerrain(world); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return world, nil
}

func explainJSON(err error) (offset int64, cause string) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntax.ByteOffset, fmt.Sprintf("a map is a JSON object: %v", syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return 0, err.Error()
	case errors.Is(err, json.ErrUnknownName):
		cause = "a map has only name, floor, walls, pits, block, push, start, goal, start_area and cell"
	case semantic.Err != nil:
		cause = semantic.Err.Error()
	default:
		cause = "the value has the wrong type"
	}
	return semantic.ByteOffset, fmt.Sprintf("at %.60q: %s", semantic.JSONPointer, cause)
}

func readText(r io.Reader, name string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("%s is too large: the limit is %d MiB", name, MaxFileBytes>>20)
	}
	return data, nil
}
