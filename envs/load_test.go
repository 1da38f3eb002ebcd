package envs

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// line returns an episode with a step for each state.
func line(states ...string) string {
	steps := make([]string, len(states))
	for i, state := range states {
		steps[i] = `{"text": "t", "state": ` + state + `}`
	}
	return `{"steps": [` + strings.Join(steps, ", ") + "]}\n"
}

func lines(n int, each func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(each(i)))
	}
	return text.String()
}

func mustLoad(t *testing.T, text string, missing Missing) *Dataset {
	t.Helper()
	d, err := LoadTraining(readText(text), "f", missing)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestLoadTraining(t *testing.T) {
	got := mustLoad(t, `
		{"start": {"cup10": {"n": 10}, "cup2": {"n": 2}, "cup": {"n": "x"}}, "answer": "Done.", "steps": [`+
		`{"text": "a", "observed": {"cup2": {"n": null}}, "state": {"cup10": {"n": 2}, "cup2": {"n": -1}, "cup": {"n": "x"}}}]}`, MissingAsk)
	pooled := []Field{{"n", Enum, []any{nil, -1, 2, 10}}}
	want := &Dataset{
		Name: "f", AlwaysStart: true,
		Schema: Schema{[]Entity{{"cup", []Field{{"n", Enum, []any{"x"}}}}, {"cup2", pooled}, {"cup10", pooled}}},
		Episodes: []Coded{{
			Line: 2, Start: []int32{0, 2, 3}, Answer: "Done.",
			Steps: []CodedStep{{Text: "a", State: []int32{0, 1, 2}, Observed: []int32{Absent, 0, Absent}}},
		}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// The plain counterpart of loading: fill each state in by the rule, in maps.
func TestLoadingKeepsEveryState(t *testing.T) {
	fields := rapid.MapOf(rapid.SampledFrom([]string{"x", "y"}), rapid.SampledFrom([]any{nil, 1, 2, 10}))
	state := rapid.Map(rapid.MapOf(rapid.SampledFrom([]string{"a1", "a2", "b"}), fields), func(m map[string]map[string]any) State { return m })
	optional := rapid.OneOf(rapid.Just[State](nil), state)
	step := rapid.Custom(func(t *rapid.T) Step { return Step{"t", state.Draw(t, "state"), optional.Draw(t, "observed")} })
	episode := rapid.Custom(func(t *rapid.T) Episode {
		return Episode{Start: optional.Draw(t, "start"), Steps: rapid.SliceOfN(step, 1, 4).Draw(t, "steps")}
	})
	rapid.Check(t, func(t *rapid.T) {
		episodes := append(rapid.SliceOfN(episode, 0, 4).Draw(t, "episodes"), Episode{Steps: []Step{{Text: "t", State: State{"b": {"x": 1}}}}})
		missing := rapid.SampledFrom([]Missing{MissingNull, MissingUnchanged}).Draw(t, "missing")
		seq := func(yield func(Episode, error) bool) {
			for i := 0; i < len(episodes) && yield(episodes[i], nil); i++ {
			}
		}
		d, err := LoadTraining(seq, "f", missing)
		if err != nil {
			t.Fatal(err)
		}
		codec := mustCodec(t, d.Schema)
		overNulls := func(layers ...State) State {
			whole := State{}
			for _, group := range codec.Groups() {
				if whole[group.Entity] == nil {
					whole[group.Entity] = map[string]any{}
				}
				whole[group.Entity][group.Field] = nil
			}
			for _, layer := range layers {
				for entity, fields := range layer {
					maps.Copy(whole[entity], fields)
				}
			}
			return whole
		}
		for i, e := range episodes {
			coded, want := d.Episodes[i], overNulls(e.Start)
			if coded.Line != i+1 || (coded.Start == nil) != (e.Start == nil) || e.Start != nil && !reflect.DeepEqual(codec.Decode(coded.Start), want) {
				t.Fatalf("episode %d is %v", i, coded)
			}
			for j, step := range e.Steps {
				if want = overNulls(want, step.Observed, step.State); missing == MissingNull {
					want = overNulls(step.State)
				}
				if got := codec.Decode(coded.Steps[j].State); !reflect.DeepEqual(got, want) {
					t.Fatalf("episode %d, step %d: got %v, want %v", i, j, got, want)
				}
				if got := coded.Steps[j].Observed; len(step.Observed) > 0 && !slices.Equal(got, codec.EncodeLabel(step.Observed)) {
					t.Fatalf("episode %d, step %d: observed %v", i, j, got)
				}
			}
		}
		if again, err := LoadValidation(seq, "f", missing, d); err != nil || !reflect.DeepEqual(again, d) {
			t.Fatalf("as validation data: %+v, %v", again, err)
		}
	})
}

func TestBadTrainingDataIsNamed(t *testing.T) {
	good := line(`{"a": {"x": 1}}`)
	for _, test := range []struct {
		text    string
		missing Missing
		want    string
	}{
		{"", "", "f has no episodes"},
		{good, "nul", `--missing must be unchanged or null, not "nul"`},
		{line(`{}`), "", "no state has any field"},
		{good + `{"steps": [`, "", "f:2: broken JSON"},
		{"[" + good + ",", "", "broken JSON"},
		{good + `{"prompt": "t"}`, "", "f:2: the episode has no steps"},
		{good + `{"steps": [{"text": " ", "state": {}}]}`, "", `f:2: step 1: the "text" is missing or empty`},
		{good + line(`{"a": {"x": 1}}`, `null`), "", `f:2: step 2: the "state" is missing`},
		{good + line(`{"a": {"x": null}}`, `{"a": {"x": "1"}}`), "", `f:2: step 2: state: "a.x" changes type: here it is a string, "1", but on line 1 it is an integer, 1`},
		{line(`{"a1": {"x": 1}, "a2": {"x": "s"}}`, `{"a1": {"x": "s"}, "a2": {"x": "s"}}`), "", `"a1.x" changes type`},
		{good + line(`{"a": {"x": 1.5}}`), "", `f:2: step 1: state: "a.x" is the real number 1.5; bin it`},
		{good + line(`{"a": {"x": 1, "y": 1}}`), "", `f:1: step 1: state: leaves out "a.y", which is given elsewhere; pass --missing unchanged`},
		{`{"start": {}, ` + good[1:], "", `f:1: start: leaves out "a.x"`},
		{lines(70, func(i int) string { return fmt.Sprintf(`{"e%d": {"x": 1}}`, i) }), "null", `f:65: step 1: state: with "e64" there are too many entities: the limit is 64`},
		{lines(600, func(i int) string { return fmt.Sprintf(`{"a": {"f%d": 1}}`, i) }), "null", `f:513: step 1: state: with "a.f512" there are too many fields`},
		{lines(2000, func(i int) string { return fmt.Sprintf(`{"a": {"x": %d}}`, i) }), "", `f:1025: step 1: state: "a.x" has too many values: the limit is 1024`},
		{lines(1000, func(i int) string {
			return fmt.Sprintf(`{"a": {"v": %d, "w": %[1]d, "x": %[1]d, "y": %[1]d, "z": %[1]d}}`, i)
		}), "", `f:820: step 1: state: with "a.w" there are too many values: the limit is 4096`},
	} {
		_, err := LoadTraining(readText(test.text), "f", test.missing)
		if wantError(t, err, test.want); err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("one fault gave several problems: %v", err)
		}
	}
}

func TestSeveralProblemsAreNamedAtOnce(t *testing.T) {
	fraction, retyped := line(`{"a": {"x": 1, "y": 0.5}}`), line(`{"a": {"x": 1, "y": true}}`)
	_, err := LoadTraining(readText(line(`{"a": {"x": 1}}`)+line(`{"a": {"x": 1, "y": 1}}`)+fraction+fraction+"oops\n"+retyped+retyped), "f", MissingAsk)
	problems := strings.Split(fmt.Sprint(err), "\n")
	for i, want := range []string{"f:1: .*leaves out", "f:3: .*real number", "f:5: .*broken JSON", "f:6: .*changes type"} {
		place, cause, _ := strings.Cut(want, ".*")
		if len(problems) != 4 || !strings.HasPrefix(problems[i], place) || !strings.Contains(problems[i], cause) {
			t.Fatalf("got %v", err)
		}
	}

	_, err = LoadTraining(readText(strings.Repeat("oops\n", 50)), "f", MissingAsk)
	if wantError(t, err, "f:10: ", "stopped after 10 problems"); strings.Contains(err.Error(), "f:11") || !isLineError(err) {
		t.Errorf("got %v", err)
	}
}

func TestLoadValidation(t *testing.T) {
	const state, start = `{"a": {"x": 1, "y": 1}}`, `{"start": {"a": {"x": 2, "y": 1}}, `
	training := mustLoad(t, start+line(state)[1:], MissingAsk)

	d, err := LoadValidation(readText(start+line(`{"a": {"x": 9}, "b": {"z": 1}}`, `{}`)[1:]), "v", MissingUnchanged, training)
	if err != nil || !slices.Equal(d.Episodes[0].Steps[1].State, []int32{Unknown, 0}) || !reflect.DeepEqual(d.Schema, training.Schema) {
		t.Errorf("got %+v, %v", d, err)
	}
	for text, want := range map[string]string{
		line(state): `v:1: the episode has no "start"`,
		`{"start": {"a": {"x": 9, "y": 1}}, ` + line(state)[1:]:                       `v:1: start: "a.x" cannot be 9`,
		`{"start": {"a": {"x": 1}}, ` + line(state)[1:]:                               `v:1: start: leaves out "a.y", which is never null`,
		start + `"steps": [{"text": "t", "observed": {"b": {"z": 1}}, "state": {}}]}`: `v:1: step 1: observed: there is no entity "b"`,
	} {
		_, err := LoadValidation(Read(strings.NewReader(text), "v"), "v", MissingNull, training)
		wantError(t, err, want)
	}
}

func TestFingerprintFollowsContentOnly(t *testing.T) {
	const text = `{"steps": [{"text": "t", "state": {"a": {"x": 1, "y": 2}}}], "answer": "u"}`
	original := mustLoad(t, text, MissingAsk).Fingerprint()
	same := mustLoad(t, "\n"+`[{"id": 1, "answer": "u ", "steps": [{"state": {"a": {"y": 2, "x": 1}}, "text": "t"}]}]`, MissingAsk)
	if same.Name = "other"; same.Fingerprint() != original || len(original) != 64 {
		t.Errorf("got %s and %s", same.Fingerprint(), original)
	}
	seen := map[string]bool{original: true}
	for _, change := range [][2]string{
		{`"t"`, `"T"`}, {`"u"`, `"v"`}, {`1`, `3`}, {`1`, `"1"`}, {`"x"`, `"w"`}, {`"a"`, `"b"`}, {text, text + "\n" + text},
		{`"state"`, `"observed": {"a": {"x": 1}}, "state"`}, {`"steps"`, `"start": {"a": {"x": 1, "y": 2}}, "steps"`},
	} {
		fingerprint := mustLoad(t, strings.Replace(text, change[0], change[1], 1), MissingAsk).Fingerprint()
		if seen[fingerprint] {
			t.Errorf("the change %q does not show", change)
		}
		seen[fingerprint] = true
	}
}

func TestCloneSharesNothing(t *testing.T) {
	state := State{"a": {"x": 1}}
	state.Clone()["a"]["x"] = 2
	if state["a"]["x"] != 1 || State(nil).Clone() != nil {
		t.Errorf("the state became %v", state)
	}
}
