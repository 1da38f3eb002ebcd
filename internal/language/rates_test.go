package language

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/internal/text"
)

// A trained guard has gone through JSON, as in a bundle.
type trained struct {
	*Guard
	codec  *envs.Codec
	schema envs.Schema
	stored []byte
}

func load(t testing.TB, episodes iter.Seq2[envs.Episode, error]) *envs.Dataset {
	t.Helper()
	d, err := envs.LoadTraining(episodes, "test", envs.MissingAsk)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func train(t testing.TB, d *envs.Dataset, kind Kind) trained {
	t.Helper()
	stored, err := json.Marshal(Learn(d, kind))
	if err != nil {
		t.Fatal(err)
	}
	g, err := parseGuard(stored, d.Schema)
	if err != nil {
		t.Fatal(err)
	}
	codec, err := envs.NewCodec(d.Schema)
	if err != nil {
		t.Fatal(err)
	}
	return trained{g, codec, d.Schema, stored}
}

func parseGuard(stored []byte, schema envs.Schema) (*Guard, error) {
	var rules Rules
	if err := json.Unmarshal(stored, &rules); err != nil {
		return nil, err
	}
	return NewGuard(&rules, schema)
}

// objection returns the guard's refusal of a step, or else its doubt.
func (g trained) objection(step string, before envs.State) (doubt string, refusal error) {
	s := g.Read(text.Normalize(step))
	if err := g.Check(s, before == nil); err != nil {
		return "", err
	}
	if before == nil {
		return g.Doubt(s, nil), nil
	}
	return g.Doubt(s, g.codec.EncodeLabel(before)), nil
}

// A tally counts the guard's objections to steps.
type tally struct {
	steps, unknown, refused, doubted int
	reasons                          map[string]int
}

func (c *tally) add(g trained, step string, before envs.State) {
	if c.reasons == nil {
		c.reasons = map[string]int{}
	}
	c.steps++
	doubt, refusal := g.objection(step, before)
	switch {
	case refusal != nil && refusal.(*Error).Cause == UnknownWords:
		c.unknown++
	case refusal != nil:
		c.refused++
		c.reasons[refusal.Error()]++
	case doubt != "":
		c.doubted++
		c.reasons[doubt]++
	}
}

// steps yields the text of each step and the state before it.
func steps(t testing.TB, episodes iter.Seq2[envs.Episode, error]) iter.Seq2[string, envs.State] {
	return func(yield func(string, envs.State) bool) {
		for e, err := range episodes {
			if err != nil {
				t.Fatal(err)
			}
			before := e.Start
			for _, step := range e.Steps {
				if !yield(step.Text, before) {
					return
				}
				before = step.State
			}
		}
	}
}

func (g trained) onValid(t testing.TB, episodes iter.Seq2[envs.Episode, error]) (c tally) {
	for step, before := range steps(t, episodes) {
		c.add(g, step, before)
	}
	return c
}

func builtIn(t testing.TB, name string) envs.World {
	t.Helper()
	w, err := worlds.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// onInvalid tries, in the states of long episodes, actions that only other states allow,
// and allowed actions with a word left out, added or moved, or with their end cut off.
func (g trained) onInvalid(t testing.TB, w invented, episodes int) (impossible, garbled tally) {
	r := rand.New(rand.NewPCG(3, 3))
	var earlier []string
	for _, before := range steps(t, worlds.Generate(w, episodes, 20, 40, 3)) {
		if before == nil || slices.Contains(g.codec.EncodeLabel(before), envs.Unknown) {
			continue
		}
		var allowed []string
		for _, previous := range slices.Sorted(maps.Keys(before)) {
			for _, a := range w.actions(before, previous) {
				allowed = append(allowed, a.text())
			}
		}
		valid := pick(r, allowed...)
		earlier = append(earlier, valid)
		if other := pick(r, earlier...); !slices.Contains(allowed, other) {
			impossible.add(g, w.phrase(r, other, false), before)
		}
		if wrong := garble(r, valid, pick(r, earlier...)); !slices.Contains(allowed, wrong) {
			garbled.add(g, w.phrase(r, wrong, false), before)
		}
	}
	return impossible, garbled
}

func garble(r *rand.Rand, valid, other string) string {
	words := strings.Fields(valid)
	i := 1 + r.IntN(len(words)-1)
	switch r.IntN(4) {
	case 0:
		words = slices.Delete(words, i, i+1)
	case 1:
		words = slices.Insert(words, i, pick(r, strings.Fields(other)...))
	case 2:
		words[i-1], words[i] = words[i], words[i-1]
	default:
		words = words[:i]
	}
	return strings.Join(words, " ")
}

func (c tally) caught() float64 { return float64(c.unknown+c.refused+c.doubted) / float64(c.steps) }

func TestInventedWorlds(t *testing.T) {
	for _, w := range []invented{pantry, manor, depot} {
		t.Run(w.name, func(t *testing.T) {
			for _, count := range []int{300, 4000} {
				g := train(t, load(t, worlds.Generate(w, count, 1, 7, 1)), Detect)
				if g.rules.Kind != Closed || !g.rules.Sentences {
					t.Fatalf("%d episodes: the kind is %q and Sentences is %v", count, g.rules.Kind, g.rules.Sentences)
				}
				valid := g.onValid(t, worlds.Generate(w, 150, 20, 40, 2))
				if valid.refused > 0 || valid.doubted*100 > valid.steps || count > 300 && valid.doubted > 0 {
					t.Errorf("%d episodes: objections to valid steps: %+v", count, valid)
				}
				if impossible, garbled := g.onInvalid(t, w, 20); count > 300 && (impossible.caught() < 0.5 || garbled.caught() < 0.9) {
					t.Errorf("caught only %.2f of impossible and %.2f of garbled steps", impossible.caught(), garbled.caught())
				}
			}
		})
	}
}

// BenchmarkErrorRates gives the table in docs/guards.md. Each iteration trains on another seed.
func BenchmarkErrorRates(b *testing.B) {
	for _, w := range []invented{pantry, manor, depot} {
		for _, count := range []int{300, 2000, 16000} {
			b.Run(fmt.Sprintf("%s/%d", w.name, count), func(b *testing.B) {
				var valid tally
				var impossible, garbled, garbledRefused float64
				for seed := uint64(10); b.Loop(); seed++ {
					g := train(b, load(b, worlds.Generate(w, count, 1, 7, seed)), Detect)
					for step, before := range steps(b, worlds.Generate(w, 1000, 20, 40, 1000+seed)) {
						valid.add(g, step, before)
					}
					i, wrong := g.onInvalid(b, w, 50)
					impossible, garbled = impossible+i.caught(), garbled+wrong.caught()
					garbledRefused += float64(wrong.unknown+wrong.refused) / float64(wrong.steps)
				}
				for unit, value := range map[string]float64{
					"valid": float64(valid.steps), "valid-unknown": float64(valid.unknown),
					"valid-refused": float64(valid.refused), "valid-doubted": float64(valid.doubted),
					"%impossible-caught": 100 * impossible / float64(b.N),
					"%garbled-caught":    100 * garbled / float64(b.N),
					"%garbled-refused":   100 * garbledRefused / float64(b.N),
				} {
					b.ReportMetric(value, unit)
				}
				if len(valid.reasons) > 0 {
					b.Log(valid.reasons)
				}
			})
		}
	}
}
