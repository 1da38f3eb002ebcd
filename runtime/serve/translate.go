package serve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/reseed/reseed/envs/maze"
	"github.com/reseed/reseed/runtime/serve/host"
	"github.com/reseed/reseed/runtime/translate"
)

func (s *Server) translators() []string { return slices.Sorted(maps.Keys(s.options.Translators)) }

func (s *Server) listMazes(*request) (any, error) {
	return map[string][]string{"worlds": maze.Worlds, "partitions": maze.Demos, "translators": s.translators()}, nil
}

// A mapRequest carries its map and partition, or names built-in ones. Nothing in it is ever a path.
type mapRequest struct {
	World      jsontext.Value `json:"world"`
	Partition  string         `json:"partition"`
	ID         jsontext.Value `json:"id"`
	Prompt     string         `json:"prompt"`
	Translator string         `json:"translator"`
}

func (s *Server) onMap(operation func(context.Context, *mapRequest, *maze.Map) (any, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		var body mapRequest
		if err := r.decode(&body, strictly); err != nil {
			return nil, err
		}
		if err := s.maps.Acquire(r.ctx, 1); err != nil {
			return nil, err
		}
		defer s.maps.Release(1)
		m, err := body.open()
		if err != nil {
			return nil, host.Errorf(host.BadInput, "%v", err)
		}
		return operation(r.ctx, &body, m)
	}
}

func (r *mapRequest) open() (*maze.Map, error) {
	if r.World == nil || r.Partition == "" {
		return nil, errors.New(`give a "world" and a "partition", such as "ant-maze" and "demo-3"`)
	}
	var name string
	var world *maze.World
	if err := json.Unmarshal(r.World, &name); err != nil {
		if world, err = maze.ReadWorld(bytes.NewReader(r.World), "world"); err != nil {
			return nil, err
		}
	} else if world = maze.Builtin(name); world == nil {
		return nil, host.Unknown(host.BadInput, "world", name, maze.Worlds)
	}
	switch {
	case name != "" && slices.Contains(maze.Demos, r.Partition):
		return maze.Demo(name, r.Partition)
	case !strings.ContainsAny(r.Partition, ",; \t\n"):
		return nil, errors.New(`"partition" is the content of a partition file, never its name; a built-in world also has ` + strings.Join(maze.Demos, ", "))
	}
	return maze.ReadPartition(world, strings.NewReader(r.Partition), "partition")
}

func drawMap(_ context.Context, _ *mapRequest, m *maze.Map) (any, error) {
	type region struct {
		Number int         `json:"number"`
		Box    maze.Box    `json:"box"`
		Centre *maze.Point `json:"centre,omitzero"`
	}
	drawing := struct {
		World   *maze.World `json:"world"`
		Regions []region    `json:"regions"`
	}{m.World, make([]region, len(m.Regions))}
	for i, r := range m.Regions {
		drawing.Regions[i] = region{Number: i + 1, Box: r.Box}
	}
	for number, room := range m.Rooms() {
		drawing.Regions[number-1].Centre = new(room.Centre())
	}
	return drawing, nil
}

func (s *Server) translate(ctx context.Context, r *mapRequest, m *maze.Map) (any, error) {
	name := cmp.Or(r.Translator, DefaultTranslator)
	translator, offered := s.options.Translators[name]
	if !offered {
		return nil, host.Errorf(host.NoModel, "this server has no translator %.80q; it has %q", name, s.translators())
	}
	route, err := translator.Translate(ctx, m, r.Prompt, 0)
	if err != nil {
		return nil, &host.Error{Code: translate.Code(err), Message: err.Error()}
	}
	return struct {
		ID       jsontext.Value `json:"id"`
		Regions  []int          `json:"regions"`
		Path     []maze.Point   `json:"path,omitempty"`
		Moves    []maze.Move    `json:"moves,omitempty"`
		Block    *maze.Box      `json:"block,omitzero"`
		Unknown  []string       `json:"unknown_words,omitempty"`
		Warnings []string       `json:"warnings,omitempty"`
	}{r.ID, route.Regions, route.Path, route.Moves, route.Block, route.Unknown, route.Warnings}, nil
}
