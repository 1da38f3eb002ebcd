// Package translate turns an instruction such as "go east to the end, then north" into the regions of an
// agent's partition, and scores the result. It follows Ma, Nguyen and Xu (2025), whose own translator, an LLM,
// is in the package prompted.
package translate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/runtime"
)

// MaxInstructionBytes bounds an instruction.
const MaxInstructionBytes = 16 << 10

// A Translator is safe for concurrent use.
type Translator interface {
	// Translate reads an instruction. Run numbers repeated queries from 0, for a translator that samples.
	Translate(ctx context.Context, m *maze.Map, instruction string, run int) (Route, error)
}

// A Route is a translation. Only Grounded knows more of the walk than its regions.
type Route struct {
	maze.Walk
	Moves []maze.Move
	// Unknown lists the words that the model passed over.
	Unknown []string
	// Warnings say why the route may be wrong.
	Warnings []string
}

// Errors for errors.Is. A walk also fails with a *maze.StopError or a *maze.GapError.
var (
	ErrNoMove  = errors.New("found no move in the instruction")
	ErrNoRoute = errors.New("the reply holds no route")
	// ErrNoReply wraps the failure of a request, which says nothing about the translator.
	ErrNoReply = errors.New("no reply")
)

// Code gives an error a short name that programs can rely on.
func Code(err error) string {
	switch {
	case errors.As(err, new(*maze.StopError)):
		return "blocked"
	case errors.As(err, new(*maze.GapError)):
		return "no_region"
	case errors.Is(err, maze.ErrTooManyMoves):
		return "too_long"
	case errors.Is(err, ErrNoMove):
		return "no_move"
	case errors.Is(err, ErrNoRoute):
		return "no_route"
	case errors.Is(err, ErrNoReply):
		return "no_reply"
	}
	return runtime.Code(err)
}

// Refused reports whether err is a translator's answer to one instruction, which scores 0, and not a failure
// to get an answer, which is never scored.
func Refused(err error) bool {
	switch Code(err) {
	case "blocked", "no_region", "no_move", "no_route", "too_long", "empty":
		return true
	}
	return false
}

// CheckInstruction refuses an instruction that is empty or too long.
func CheckInstruction(instruction string) error {
	if len(instruction) > MaxInstructionBytes {
		return fmt.Errorf("%w: the limit is %d KiB", runtime.ErrTooLong, MaxInstructionBytes>>10)
	}
	if strings.TrimSpace(instruction) == "" {
		return runtime.ErrEmpty
	}
	return nil
}

// Shortest is the baseline that ignores the instruction and heads for the goal.
type Shortest struct{}

// Translate returns maze.Map.Shortest.
func (Shortest) Translate(_ context.Context, m *maze.Map, _ string, _ int) (Route, error) {
	regions, err := m.Shortest()
	return Route{Walk: maze.Walk{Regions: regions}}, err
}
