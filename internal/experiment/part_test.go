package experiment

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/reseed/reseed/envs/abcds"
	"github.com/reseed/reseed/envs/worlds"
	"github.com/reseed/reseed/runtime"
	"github.com/reseed/reseed/runtime/evaluate"
)

// guessed scores a predictor that always says north.
func guessed(shard Shard) Part {
	tally := evaluate.NewTally(false, true)
	for episode := range shard.Episodes(worlds.Generate(abcds.World{}, 50, 1, 5, 1)) {
		tally.Add(runtime.Outcome{Episode: episode, Result: runtime.Result{Answer: "The robot is now facing north."}})
	}
	return Part{Report: tally.Report(), Shard: shard, Subject: "north", Tally: tally}
}

func encoded(part Part) []byte {
	data, _ := json.Marshal(part)
	return data
}

func TestMergeParts(t *testing.T) {
	file := func(part Part) string { return written(t, string(encoded(part))) }
	one, two, three := file(guessed(Shard{1, 3})), file(guessed(Shard{2, 3})), guessed(Shard{3, 3})
	merged, err := MergeParts(file(three), one, two)
	if want := guessed(Shard{}).Report; err != nil || merged.Count != 50 || !reflect.DeepEqual(merged, want) {
		t.Errorf("got %+v, %v; want %+v", merged, err, want)
	}

	otherModel, otherData := three, three
	otherModel.Subject, otherData.Data = "south", "other"
	for want, paths := range map[string][]string{
		"only [1 2]":        {one, two},
		"both shard 2/3":    {one, two, two},
		"same model":        {one, two, file(otherModel)},
		"same data":         {one, two, file(otherData)},
		"cut the same way":  {one, two, file(guessed(Shard{3, 4}))},
		"not the whole":     {one, two, written(t, "")},
		"is not the output": {written(t, `{"count": 3}`)},
	} {
		if _, err := MergeParts(paths...); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzPart(f *testing.F) {
	f.Add(encoded(guessed(Shard{1, 2})))
	f.Add([]byte(`{"shard": {"index": 1, "of": 1}, "tally": {"by_field": {"a": null, "b": {"c": null}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if part, err := parsePart(data); err == nil {
			total := evaluate.NewTally(false, false)
			if total.Merge(part.Tally); total.Report().Count != part.Tally.Report().Count {
				t.Fatal("merging changed the count")
			}
		}
	})
}
