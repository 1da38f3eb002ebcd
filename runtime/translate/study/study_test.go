package study_test

import (
	"context"
	"testing"

	"github.com/reseed/reseed/runtime/translate"
	"github.com/reseed/reseed/runtime/translate/study"
)

func TestExperiments(t *testing.T) {
	partitions, err := study.Partitions(nil)
	if err != nil {
		t.Fatal(err)
	}
	s := study.Study{Translator: translate.Shortest{}, Scoring: translate.Scoring{Runs: 2}, Partitions: partitions[3:5]}
	for name, c := range map[string]struct {
		run          func(context.Context) ([]study.Row, error)
		rows, quoted int
	}{"granularity": {s.Granularity, 24, 12}, "variability": {s.Variability, 22, 0}, "mismatch": {s.Mismatch, 44, 0}} {
		rows, err := c.run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		quoted := 0
		for _, row := range rows {
			if !row.ModelWritten {
				quoted++
			}
			inFall := row.World == "ant-fall"
			if row.Experiment != name || row.Runs != 2 || (row.After != nil) != inFall || inFall && row.GLEU != 1 ||
				name == "variability" && row.Set != row.Partition {
				t.Errorf("%+v", row)
			}
		}
		if len(rows) != c.rows || quoted != c.quoted {
			t.Errorf("%s has %d rows, %d of them from the paper", name, len(rows), quoted)
		}
	}
	if score, found := study.PaperScore("Claude 3.7", "ant-maze", "IV"); score != 0.34 || !found {
		t.Errorf("Table 1 has %v", score)
	}
}
