package experiment

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reseed/reseed/runtime/evaluate"
)

// A Part is one shard of an evaluation: its own report, and what it takes to merge it with the others.
type Part struct {
	evaluate.Report
	Shard Shard `json:"shard"`
	// Subject and Data identify what was scored, and on what.
	Subject string          `json:"subject"`
	Data    string          `json:"data"`
	Tally   *evaluate.Tally `json:"tally"`
}

const maxPartBytes = 256 << 20

// MergeParts joins the files of every shard of one evaluation. The report is that of the unsharded evaluation.
func MergeParts(paths ...string) (evaluate.Report, error) {
	var first *Part
	files, total := map[int]string{}, evaluate.NewTally(false, false)
	for _, path := range paths {
		part, err := readPart(path)
		switch {
		case err != nil:
			err = fmt.Errorf("%s: %w", path, err)
		case first == nil:
			first = part
		case part.Subject != first.Subject || part.Device != first.Device:
			err = fmt.Errorf("%s and %s are not of the same model on the same device", paths[0], path)
		case part.Data != first.Data || part.Shard.N != first.Shard.N:
			err = fmt.Errorf("%s and %s are not shards of the same data, cut the same way", paths[0], path)
		case files[part.Shard.I] != "":
			err = fmt.Errorf("%s and %s are both shard %v", files[part.Shard.I], path, part.Shard)
		}
		if err != nil {
			return evaluate.Report{}, err
		}
		files[part.Shard.I] = path
		total.Merge(part.Tally)
	}
	if first == nil {
		return evaluate.Report{}, errors.New("there are no shards to merge")
	}
	if len(files) < first.Shard.N {
		return evaluate.Report{}, fmt.Errorf("shards are missing: of %d there are only %v", first.Shard.N, slices.Sorted(maps.Keys(files)))
	}
	total.LLM, total.Device, total.Precision = first.LLM, first.Device, first.Precision
	return total.Report(), nil
}

func readPart(path string) (*Part, error) {
	data, err := readText(path, maxPartBytes)
	if err != nil {
		return nil, err
	}
	return parsePart(data)
}

func parsePart(data []byte) (*Part, error) {
	part := &Part{}
	if err := json.Unmarshal(data, part); err != nil {
		return nil, fmt.Errorf("it is not the whole output of eval --shard: %w", err)
	}
	if part.Tally == nil || part.Shard.I < 1 || part.Shard.I > part.Shard.N {
		return nil, errors.New("it is not the output of eval --shard")
	}
	return part, nil
}

func readText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the file is too large: the limit is %d MiB", limit>>20)
	}
	return data, err
}
