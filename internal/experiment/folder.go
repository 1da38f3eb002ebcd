package experiment

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reseed/reseed/internal/bundle"
)

// A Folder is the path of a sweep's folder. Every file in it has one writer and appears whole, so processes
// can share it, and the folders of shards can be copied over each other.
type Folder string

const (
	plansFolder = "plans"
	runsFolder  = "runs"
	resultFile  = "result.json"
)

var (
	planFormat   = bundle.Format{Name: "reseed plan", Version: 1}
	resultFormat = bundle.Format{Name: "reseed result", Version: 1}
)

func (f Folder) path(parts ...string) string {
	return filepath.Join(string(f), filepath.Join(parts...))
}

// Record keeps a plan, so that a report knows its rows and what is missing. It returns the plan's file.
func (f Folder) Record(plan Plan) (string, error) {
	path := f.path(plansFolder, Fingerprint(plan)+".json")
	return path, store(path, planFormat, plan)
}

// ReadPlan reads a file that Record wrote.
func ReadPlan(path string) (plan Plan, err error) { return plan, load(path, planFormat, &plan) }

// Plans returns all the plans that were recorded.
func (f Folder) Plans() (plans []Plan, err error) {
	files, err := os.ReadDir(f.path(plansFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a sweep's folder: it has no %s/", f, plansFolder)
	} else if err != nil {
		return nil, err
	}
	for _, file := range files {
		if name := file.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") {
			plan, err := ReadPlan(f.path(plansFolder, name))
			if err != nil {
				return nil, err
			}
			plans = append(plans, plan)
		}
	}
	return plans, nil
}

// Result returns what a run measured, or nil if it has not finished.
func (f Folder) Result(run Run) (*Result, error) {
	var result Result
	if err := load(f.path(runsFolder, run.Name(), resultFile), resultFormat, &result); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w; delete it, and the sweep scores the run again", err)
	}
	return &result, nil
}

// Unfinished returns those of the runs that have no result.
func (f Folder) Unfinished(runs []Run) (left []Run, err error) {
	for _, run := range runs {
		if result, err := f.Result(run); err != nil {
			return nil, err
		} else if result == nil {
			left = append(left, run)
		}
	}
	return left, nil
}

func store(path string, format bundle.Format, value any) error {
	data, err := format.Seal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return bundle.WriteFiles(filepath.Dir(path), map[string][]byte{filepath.Base(path): append(data, '\n')})
}

func load(path string, format bundle.Format, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if _, err := format.Unseal(data, value); err != nil {
		return fmt.Errorf("%s is %w", path, err)
	}
	return nil
}
