package envs

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var lampSchema = Schema{Entities: []Entity{
	{"door", []Field{{"state", Enum, []any{"1", "open", "shut"}}}},
	{"lamp", []Field{{"on", Enum, []any{false, true}}, {"watts", Enum, []any{nil, 1, 40}}}},
}}

func mustCodec(t rapid.TB, schema Schema) *Codec {
	t.Helper()
	codec, err := NewCodec(schema)
	if err != nil {
		t.Fatal(err)
	}
	return codec
}

func TestSchemaSurvivesJSON(t *testing.T) {
	data, err := json.Marshal(lampSchema)
	const want = `{"entities":[{"name":"door","fields":[{"name":"state","kind":"enum","values":["1","open","shut"]}]},` +
		`{"name":"lamp","fields":[{"name":"on","kind":"enum","values":[false,true]},{"name":"watts","kind":"enum","values":[null,1,40]}]}]}`
	if err != nil || string(data) != want {
		t.Fatalf("got %s, %v", data, err)
	}
	var got Schema
	if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, lampSchema) {
		t.Errorf("got %#v, %v", got, err)
	}
	wantError(t, json.Unmarshal([]byte(`{"name": "x", "values": [0.5]}`), new(Field)), "real number")
}

func TestCodec(t *testing.T) {
	codec := mustCodec(t, lampSchema)
	if got, want := codec.Groups()[2], (Group{"lamp", "watts", 1, []any{nil, 1, 40}}); !reflect.DeepEqual(got, want) {
		t.Errorf("the last group is %v", got)
	}
	state := State{"door": {"state": "shut"}, "lamp": {"on": true, "watts": nil}}
	codes, err := codec.Encode(state)
	if err != nil || !slices.Equal(codes, []int32{2, 1, 0}) || !reflect.DeepEqual(codec.Decode(codes), state) {
		t.Fatalf("got %v, %v", codes, err)
	}
	if err := codec.Merge(codes, State{"lamp": {"watts": 40}}); err != nil || !slices.Equal(codes, []int32{2, 1, 2}) {
		t.Errorf("merged into %v, %v", codes, err)
	}

	label := codec.EncodeLabel(State{"door": {"state": 1}, "lamp": {"watts": 1, "colour": "red"}, "cat": {"in": []int{}}})
	if !slices.Equal(label, []int32{Unknown, Absent, 1}) {
		t.Errorf("the label is %v", label)
	}
	if got := codec.Decode(label); !reflect.DeepEqual(got, State{"door": {}, "lamp": {"watts": 1}}) {
		t.Errorf("the label decodes to %v", got)
	}

	_, err = codec.Encode(State{"lamp": {"on": true}})
	wantError(t, err, `leaves out "door.state", "lamp.watts"`)
	wantError(t, codec.Merge(nil, nil), "0 codes")
	for want, partial := range map[string]State{
		`no entity "cat"; the entities are "door", "lamp"`:        {"cat": {"in": true}},
		`no field "lamp.colour"; the entity has "on", "watts"`:    {"lamp": {"colour": "red"}},
		`"lamp.watts" cannot be "40"; its values are null, 1, 40`: {"lamp": {"watts": "40"}},
		`"lamp.watts" has the Go type float64`:                    {"lamp": {"watts": 40.0}},
		`"lamp.watts" has the Go type []int`:                      {"lamp": {"watts": []int{40}}},
		`"lamp.on" cannot be null; its values are false, true`:    {"lamp": {"on": nil}},
	} {
		partial["door"] = map[string]any{"state": "open"}
		if wantError(t, codec.Merge(codes, partial), want); !slices.Equal(codes, []int32{2, 1, 2}) {
			t.Errorf("a failed merge left %v", codes)
		}
	}
}

func TestNewCodecRefusesBadSchemas(t *testing.T) {
	good := Field{"f", Enum, []any{1}}
	var manyEntities []Entity
	var manyFields []Field
	var manyValues []any
	for i := range MaxValues + 1 {
		manyEntities = append(manyEntities, Entity{fmt.Sprint(i), []Field{good}})
		manyFields = append(manyFields, Field{fmt.Sprint(i), Enum, []any{1}})
		manyValues = append(manyValues, i)
	}
	for want, entities := range map[string][]Entity{
		"no entities":         nil,
		"has no fields":       {{"e", nil}},
		`"e" appears twice`:   {{"e", []Field{good}}, {"e", []Field{good}}},
		`"e.f" appears twice`: {{"e", []Field{good, good}}},
		`the kind "real"`:     {{"e", []Field{{"f", "real", []any{1}}}}},
		"has 0 values":        {{"e", []Field{{"f", Enum, nil}}}},
		"lists 1 twice":       {{"e", []Field{{"f", Enum, []any{1, 1}}}}},
		"the Go type []int":   {{"e", []Field{{"f", Enum, []any{[]int{}}}}}},
		"too many entities":   manyEntities,
		"too many fields":     {{"e", manyFields}},
		"has 1025 values":     {{"e", []Field{{"f", Enum, manyValues}}}},
	} {
		_, err := NewCodec(Schema{entities})
		wantError(t, err, want)
	}
}

func TestNaturalOrder(t *testing.T) {
	want := []any{nil, false, true, -10, 2, 10, "", "02", "2", "10", "a", "a2", "a2b", "a10", "a99999999999999999999999", "ab"}
	rapid.Check(t, func(t *rapid.T) {
		got := rapid.Permutation(want).Draw(t, "values")
		if slices.SortFunc(got, compareValues); !slices.Equal(got, want) {
			t.Fatalf("got %v", got)
		}

		names := rapid.SliceOfN(rapid.StringMatching(`[-019a]{0,4}`), 6, 6).Draw(t, "names")
		slices.SortFunc(names, compareNames)
		for i, a := range names {
			for _, b := range names[i+1:] {
				if a != b && (compareNames(a, b) >= 0 || compareNames(b, a) <= 0) {
					t.Fatalf("%q and %q are out of order", a, b)
				}
			}
		}
	})
}
