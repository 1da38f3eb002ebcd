// Package selfcheck tries the whole product on one device, from the binary alone. It is how a GPU is accepted.
package selfcheck

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/reseed/reseed/internal/backend"
)

// A Result is one check's verdict.
type Result struct {
	Check   string  `json:"check"`
	Status  string  `json:"status"` // passed, failed or skipped
	Detail  string  `json:"detail"`
	Seconds float64 `json:"seconds"`
}

// errNeedsGPU skips a check that would, on the CPU, exhaust the whole machine's memory.
var errNeedsGPU = errors.New("it needs a GPU")

// A suite holds what the checks share.
type suite struct {
	backend.Options
	folder, binary string
	steps          int
}

// Run makes every check, even after one fails, since training and inference need different libraries.
// The two-pass model trains for so many steps. Binary is reseed itself, for the checks that interrupt a process.
func Run(ctx context.Context, o backend.Options, binary string, steps int, report func(Result)) error {
	folder, err := os.MkdirTemp("", "reseed-selfcheck")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	s, failed := &suite{o, folder, binary, steps}, 0
	for _, check := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"libraries", s.libraries},
		{"two-pass trains", s.trains},
		{"its export passes parity on the CPU", s.exports},
		{"the device agrees with the trained model", s.parity},
		{"the device agrees with the CPU", s.agrees},
		{"an fp16 export passes parity on the device", s.halves},
		{"matrix products are on the device", s.placement},
		{"Ctrl+C stops training in order", s.interruptTraining},
		{"Ctrl+C stops evaluation in order", s.interruptEvaluation},
		{"training out of memory suggests a batch size", s.exhaustTraining},
		{"inference rates", s.rates},
	} {
		began := time.Now()
		detail, err := check.run(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		result := Result{check.name, "passed", detail, time.Since(began).Seconds()}
		if errors.Is(err, errNeedsGPU) {
			result.Status, result.Detail = "skipped", err.Error()
		} else if err != nil {
			result.Status, result.Detail, failed = "failed", err.Error(), failed+1
		}
		report(result)
	}
	if failed > 0 {
		return fmt.Errorf("%d checks failed", failed)
	}
	return nil
}

func (s *suite) path(name string) string { return filepath.Join(s.folder, name) }

func (s *suite) onCPU() backend.Options {
	return backend.Options{Device: "cpu", Library: s.Library, Threads: s.Threads}
}

func (s *suite) libraries(ctx context.Context) (found string, err error) {
	err = backend.Diagnose(ctx, s.Options, func(f backend.Finding) {
		if f.Fault == nil {
			found += fmt.Sprintf("%s: %s\n", f.Check, f.Detail)
		} else if f.Needed {
			found += fmt.Sprintf("%s: %v\n", f.Check, f.Fault)
		}
	})
	if err != nil {
		return "", fmt.Errorf("%s%w", found, err)
	}
	return found[:max(len(found)-1, 0)], nil
}
