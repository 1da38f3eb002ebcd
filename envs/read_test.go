package envs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const (
	firstLine = `{"id": "e1", "start": {"lamp": {"on": false, "watts": null}}, "steps": [` +
		`{"text": "Café \"lamp\" on.", "observed": {"lamp": {"watts": 40}}, "state": {"lamp": {"on": true, "watts": 40}}}], "answer": "It is on."}`
	secondLine = `{"id": 2.50, "prompt": "Lamp off."}`
)

var twoEpisodes = []Episode{
	{
		ID: []byte(`"e1"`), Start: State{"lamp": {"on": false, "watts": nil}}, Answer: "It is on.",
		Steps: []Step{{Text: `Café "lamp" on.`, Observed: State{"lamp": {"watts": 40}}, State: State{"lamp": {"on": true, "watts": 40}}}},
	},
	{ID: []byte(`2.50`), Prompt: "Lamp off."},
}

func gather(seq iter.Seq2[Episode, error]) (episodes []Episode, errs []error) {
	for episode, err := range seq {
		episodes, errs = append(episodes, episode), append(errs, err)
	}
	return episodes, errs
}

func readText(text string) iter.Seq2[Episode, error] { return Read(strings.NewReader(text), "f") }

func indent(text string) string {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(text), "", "  "); err != nil {
		panic(err)
	}
	return out.String()
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func isLineError(err error) bool { return errors.As(err, new(*LineError)) }

func TestReadAsFilesAreSaved(t *testing.T) {
	clean, array := firstLine+"\n"+secondLine+"\n", "["+firstLine+","+secondLine+"]"
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return text
	}
	firstHeight := strings.Count(indent(firstLine), "\n") + 1
	for name, test := range map[string]struct {
		text  string
		lines [2]int
	}{
		"clean":            {clean, [2]int{1, 2}},
		"byte-order mark":  {"\ufeff" + clean, [2]int{1, 2}},
		"joined files":     {"\ufeff" + firstLine + "\n\ufeff" + secondLine, [2]int{1, 2}},
		"UTF-16 LE":        {utf16(unicode.LittleEndian), [2]int{1, 2}},
		"UTF-16 BE":        {utf16(unicode.BigEndian), [2]int{1, 2}},
		"CRLF":             {strings.ReplaceAll(clean, "\n", "\r\n"), [2]int{1, 2}},
		"blank lines":      {"\n \r\n  " + firstLine + " \n\t\n" + secondLine + "\n\n", [2]int{3, 5}},
		"no final newline": {strings.TrimSpace(clean), [2]int{1, 2}},
		"array":            {array, [2]int{1, 1}},
		"array of lines":   {"\ufeff\r\n[\r\n" + firstLine + ",\r\n" + secondLine + "\r\n]\r\n", [2]int{3, 4}},
		"indented array":   {indent(array), [2]int{2, 2 + firstHeight}},
		"indented objects": {indent(firstLine) + "\n" + indent(secondLine), [2]int{1, 1 + firstHeight}},
		"other keys, order and spellings": {
			`{"answer": " It is on.\n", "x": [{"steps": 1}], "steps": [{"state": {"lamp": {"watts": 4e1, "\u006fn": true}}, "t": 0.5,` +
				` "observed": {"lamp": {"watts": 40.0}}, "text": " Caf\u00e9 \"lamp\" on. "}], "prompt": null,` +
				` "start": {"lamp": {"watts": null, "on": false}}, "id": "e1"}` + "\n" +
				`{"prompt": "Lamp off.", "steps": null, "start": null, "answer": null, "id": 2.50}`, [2]int{1, 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := []Episode{twoEpisodes[0], twoEpisodes[1]}
			want[0].Line, want[1].Line = test.lines[0], test.lines[1]
			for _, r := range []io.Reader{strings.NewReader(test.text), iotest.OneByteReader(strings.NewReader(test.text))} {
				if got, errs := gather(Read(r, "f")); errors.Join(errs...) != nil || !reflect.DeepEqual(got, want) {
					t.Errorf("got %+v, %v", got, errs)
				}
			}
		})
	}
	for _, empty := range []string{"", "\ufeff", "\n \n", "[]", " [\n]\n"} {
		if got, errs := gather(readText(empty)); len(got) > 0 {
			t.Errorf("%q gave %v, %v", empty, got, errs)
		}
	}
}

func TestABadLineIsNamedAndReadingGoesOn(t *testing.T) {
	withState := func(state string) string { return `{"steps": [{"text": "a"}, {"state": ` + state + `}], "id": 7}` }
	many := func(n int, format string) string {
		members := make([]string, n)
		for i := range members {
			members[i] = fmt.Sprintf(format, i)
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	for _, test := range []struct{ line, id, want string }{
		{`{"id": 7, "prompt": "a"`, "7", "broken JSON: it ends too early"},
		{`{`, "", "broken JSON"},
		{`{"id": 7, 'prompt': "a"}`, "7", "broken JSON at byte 11"},
		{`{"id": 7, "prompt": "a",}`, "7", "broken JSON"},
		{`{"id": 7, "prompt": "caf` + "\xe9" + `"}`, "7", "UTF-8"},
		{`{"id": 7, "prompt": "a"} {"prompt": "b"}`, "7", "more follows"},
		{`The robot turns left.`, "", "broken JSON"},
		{`42`, "", "an episode must be an object, not a number"},
		{`{"text": "a", "id": 7}`, "7", `no "steps" and no "prompt"`},
		{`{"prompt": "a", "steps": [{"text": "a"}], "id": 7}`, "7", "both"},
		{`{"prompt": "a", "prompt": "b", "id": 7}`, "7", `"prompt" appears twice`},
		{`{"id": [7], "prompt": "a"}`, "", `"id" must be a string or a number`},
		{`{"prompt": 3, "id": 7}`, "7", `"prompt" must be a string`},
		{`{"prompt": "a", "answer": 3, "id": 7}`, "7", `"answer" must be a string`},
		{`{"steps": "a", "id": 7}`, "7", `"steps" must be an array`},
		{`{"steps": ["a"], "id": 7}`, "7", "step 1: a step must be an object"},
		{`{"steps": [{"text": "a", "text": "b"}], "id": 7}`, "7", `"text" appears twice`},
		{`{"id": 7, "x": ` + strings.Repeat("[", MaxDepth) + `}`, "7", "nested more than 10000 deep"},
		{`{"id": 7, "steps": [{}` + strings.Repeat(",{}", MaxSteps) + `]}`, "7", "too many steps"},
		{withState(`[]`), "7", "step 2: state: a state must be an object"},
		{withState(`{"facing": "south"}`), "7", `{"entity": {"field": value}}`},
		{withState(`{"a": {}, "a": {}}`), "7", `"a" appears twice`},
		{withState(`{"a": {"b": 1, "\u0062": 1}}`), "7", `"b" appears twice`},
		{withState(`{"a": {"b": 0.5}}`), "7", `step 2: state: "a.b" is the real number 0.5; bin it`},
		{withState(`{"a": {"b": 99999999999999999999}}`), "7", "too large"},
		{withState(`{"a": {"b": [1]}}`), "7", `"a.b" is an array`},
		{withState(`{"a": {"b": {}}}`), "7", `"a.b" is an object`},
		{withState(many(MaxEntities+1, `"e%d": {}`)), "7", "too many entities"},
		{withState(`{"a": ` + many(MaxGroups+1, `"f%d": 1`) + `}`), "7", "too many fields"},
	} {
		got, errs := gather(readText(secondLine + "\n" + test.line + "\n" + secondLine))
		if len(got) != 3 || errs[0] != nil || errs[2] != nil || got[2].Line != 3 || !isLineError(errs[1]) {
			t.Errorf("%.80s gave %v", test.line, errs)
			continue
		}
		wantError(t, errs[1], "f:2: ", test.want)
		if bad := got[1]; string(bad.ID) != test.id || bad.Line != 2 || bad.Steps != nil || bad.Prompt != "" {
			t.Errorf("%.80s gave %+v", test.line, bad)
		}
	}
	if _, errs := gather(readText("{\n" + secondLine)); len(errs) != 2 || !isLineError(errs[0]) || errs[1] != nil {
		t.Errorf("a lone brace on the first line gave %v", errs)
	}
}

func TestOnlyBrokenSyntaxEndsAnArray(t *testing.T) {
	const begin = "[\n" + secondLine + ",\n"
	_, errs := gather(readText(begin + `{"prompt": 1},` + "\n" + secondLine + "]"))
	if len(errs) != 3 || !isLineError(errs[1]) || errs[2] != nil {
		t.Fatalf("got %v", errs)
	}
	wantError(t, errs[1], "f:3: ")

	for rest, want := range map[string]string{
		"":                                     "broken JSON: it ends too early",
		"{\n\"prompt\":\n oops}]":              "f:5: broken JSON",
		secondLine + "\n" + secondLine + "]":   "f:4: broken JSON",
		secondLine + "]\n[" + secondLine + "]": "f:4: more follows the array",
	} {
		_, errs := gather(readText(begin + rest))
		if last := errs[len(errs)-1]; errs[0] != nil || isLineError(last) {
			t.Errorf("%q gave %v", rest, errs)
		} else {
			wantError(t, last, want)
		}
	}
}

func TestAFailedReadEndsTheSequence(t *testing.T) {
	failure := errors.New("disk on fire")
	for _, text := range []string{"", secondLine + "\n" + secondLine, "[" + secondLine + ","} {
		_, errs := gather(Read(io.MultiReader(strings.NewReader(text), iotest.ErrReader(failure)), "f"))
		if last := errs[len(errs)-1]; !errors.Is(last, failure) || isLineError(last) || len(errs) > 2 {
			t.Errorf("%q gave %v", text, errs)
		}
	}
}

// A tripwire stands for input that has not been typed yet.
type tripwire struct{ t *testing.T }

func (w tripwire) Read([]byte) (int, error) {
	w.t.Error("the reader waited for more input")
	return 0, io.EOF
}

func TestReadWaitsForNoMoreThanItYields(t *testing.T) {
	for _, text := range []string{secondLine + "\n", "\ufeff" + secondLine + "\r\n", "Lamp off.\n", "[" + secondLine, indent(secondLine)} {
		next, stop := iter.Pull2(ReadPrompts(io.MultiReader(strings.NewReader(text), tripwire{t}), "pipe"))
		if episode, err, _ := next(); err != nil || episode.Prompt != "Lamp off." {
			t.Errorf("%q gave %+v, %v", text, episode, err)
		}
		stop()
	}
}

type endless byte

func (b endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(b)
	}
	return len(p), nil
}

func TestAnOverlongEpisodeIsRefusedInBoundedMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	long := io.LimitReader(endless('a'), 3*MaxLineBytes)
	got, errs := gather(Read(io.MultiReader(strings.NewReader(`{"prompt": "`), long, strings.NewReader("\"}\n"+secondLine)), "f"))
	runtime.ReadMemStats(&after)
	if len(errs) != 2 || !errors.Is(errs[0], ErrTooLong) || !isLineError(errs[0]) || errs[1] != nil || got[1].Line != 2 {
		t.Errorf("got %v", errs)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > MaxLineBytes*3/2 {
		t.Errorf("allocated %d MiB", allocated>>20)
	}

	for _, begin := range []string{`{"prompt": "`, `[{"prompt": "`} {
		_, err := LoadTraining(Read(io.MultiReader(strings.NewReader(begin), endless('a')), "f"), "f", MissingAsk)
		wantError(t, err, "f:1: the episode is too long: the limit is 64 MiB")
	}
}

func TestCachesStayWithinTheirBudget(t *testing.T) {
	c := newCache[int](10_000)
	for i := range 1000 {
		c.put(fmt.Sprint(i), i)
	}
	c.put(strings.Repeat("x", 10_000), 0)
	if len(c.entries) > 10_000/256 || c.entries["999"] != 999 {
		t.Errorf("the cache holds %v", c.entries)
	}
}

func TestReadPrompts(t *testing.T) {
	got, errs := gather(ReadPrompts(strings.NewReader("\ufeff\r\n Lamp on. \r\n\r\n{}\ncaf\xe9\nOn.\rOff.\nLamp off."), "f"))
	want := []Episode{{Prompt: "Lamp on.", Line: 2}, {Line: 4}, {Line: 5}, {Line: 6}, {Prompt: "Lamp off.", Line: 7}}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v", got)
	}
	wantError(t, errs[1], "f:4: ", "looks like JSON")
	wantError(t, errs[2], "f:5: ", "UTF-8")
	wantError(t, errs[3], "f:6: ", "carriage return")

	got, errs = gather(ReadPrompts(strings.NewReader(
		`{"steps": [{"text": "a", "state": [0.5], "state": 1, "observed": {"x": {"y": 1}}}], "answer": {}}`), "f"))
	want = []Episode{{Steps: []Step{{Text: "a", Observed: State{"x": {"y": 1}}}}, Line: 1}}
	if errs[0] != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("labels were judged: %+v, %v", got, errs)
	}
}

func TestStateUnmarshalJSON(t *testing.T) {
	var state State
	if err := json.Unmarshal([]byte(`{"a": {"n": 3, "s": "3", "b": true, "z": null}, "b": {"n": 1}, "c": {"n": 1}}`), &state); err != nil {
		t.Fatal(err)
	}
	state["c"]["n"] = 2
	if want := (State{"a": {"n": 3, "s": "3", "b": true, "z": nil}, "b": {"n": 1}, "c": {"n": 2}}); !reflect.DeepEqual(state, want) {
		t.Errorf("got %#v", state)
	}
	wantError(t, json.Unmarshal([]byte(`{"a": {"n": 2.5}}`), &state), "bin it")
}

func TestWrite(t *testing.T) {
	var out strings.Builder
	for _, episode := range twoEpisodes {
		if err := Write(&out, episode); err != nil {
			t.Fatal(err)
		}
	}
	const want = `{"id":"e1","start":{"lamp":{"on":false,"watts":null}},"steps":[{"text":"Café \"lamp\" on.",` +
		`"observed":{"lamp":{"watts":40}},"state":{"lamp":{"on":true,"watts":40}}}],"answer":"It is on."}` + "\n" +
		`{"id":2.50,"prompt":"Lamp off."}` + "\n"
	wantError(t, Write(&out, Episode{Start: State{"a": {"b": 0.5}}}), `"a.b" is the real number`)
	wantError(t, Write(&out, Episode{Prompt: "\xff"}), "UTF-8")
	wantError(t, Write(&out, Episode{ID: []byte("e1")}), "not valid JSON")
	wantError(t, Write(&out, Episode{ID: []byte("{}")}), "a string or a number")
	if out.String() != want {
		t.Errorf("wrote %s", out.String())
	}
}

func TestWrittenEpisodesReadBack(t *testing.T) {
	value := rapid.OneOf(rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int().AsAny(), rapid.String().AsAny())
	state := rapid.OneOf(rapid.Just[State](nil), rapid.Map(
		rapid.MapOfN(rapid.String(), rapid.MapOfN(rapid.String(), value, 0, 3), 0, 3),
		func(m map[string]map[string]any) State { return m }))
	text := rapid.Map(rapid.String(), strings.TrimSpace)
	step := rapid.Custom(func(t *rapid.T) Step {
		return Step{text.Draw(t, "text"), state.Draw(t, "state"), state.Draw(t, "observed")}
	})
	rapid.Check(t, func(t *rapid.T) {
		want := Episode{Start: state.Draw(t, "start"), Steps: rapid.SliceOfN(step, 1, 4).Draw(t, "steps"), Answer: text.Draw(t, "answer"), Line: 1}
		var out bytes.Buffer
		if err := Write(&out, want); err != nil {
			t.Fatal(err)
		}
		standard := Episode{Line: 1}
		if err := json.Unmarshal(out.Bytes(), &standard); err != nil || !reflect.DeepEqual(standard, want) {
			t.Fatalf("encoding/json read %+v, %v", standard, err)
		}
		if got, errs := gather(Read(&out, "f")); !reflect.DeepEqual(got, []Episode{want}) {
			t.Fatalf("read %+v, %v", got, errs)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{firstLine + "\n" + secondLine, indent("[" + firstLine + "]"), indent(firstLine), "\xff\xfe{\x00", "plain\r\ntext"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		gather(ReadPrompts(strings.NewReader(text), "f"))
		for _, missing := range []Missing{MissingAsk, MissingUnchanged} {
			if d, err := LoadTraining(readText(text), "f", missing); err == nil {
				if _, err := NewCodec(d.Schema); err != nil {
					t.Fatal(err)
				}
			}
		}
		for episode, err := range readText(text) {
			if err != nil {
				continue
			}
			var out bytes.Buffer
			if err := Write(&out, episode); err != nil {
				t.Fatal(err)
			}
			episode.Line = 1
			if again, errs := gather(Read(&out, "f")); !reflect.DeepEqual(again, []Episode{episode}) {
				t.Fatalf("%+v came back as %+v, %v", episode, again, errs)
			}
		}
	})
}
