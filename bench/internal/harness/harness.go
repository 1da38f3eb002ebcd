// Package harness holds what the benchmarks share: timing a whole process, and printing results as Markdown.
package harness

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/reseed/reseed/internal/measure"
)

// Main runs a benchmark with a folder that is removed afterwards, and exits if it fails.
func Main(run func(ctx context.Context, scratch string) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	scratch, err := os.MkdirTemp("", "reseed-bench")
	if err == nil {
		err = run(ctx, scratch)
		_ = os.RemoveAll(scratch) // at worst a temporary folder stays
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// Hardware describes the machine.
func Hardware() string {
	parts := []string{measure.Processor(), fmt.Sprintf("%d cores", runtime.GOMAXPROCS(0))}
	for i, has := range []bool{cpu.X86.HasAVX2, cpu.X86.HasAVX512F, cpu.X86.HasAVX512VNNI} {
		if has {
			parts = append(parts, []string{"AVX2", "AVX-512", "VNNI"}[i])
		}
	}
	return strings.Join(append(parts, runtime.GOOS, runtime.Version()), ", ")
}

// A Cost is what one process took.
type Cost struct{ Seconds, PeakMB float64 }

// Time runs a command to its end. Linux starts a child's peak memory at its parent's, so the caller must be small.
func Time(command *exec.Cmd) (Cost, error) {
	var log bytes.Buffer
	command.Stderr = &log
	began := time.Now()
	if err := command.Run(); err != nil {
		return Cost{}, fmt.Errorf("%s: %w\n%s", command, err, &log)
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss * measure.RusageUnit
	return Cost{time.Since(began).Seconds(), float64(peak) / 1e6}, nil
}

// Median is the middle value.
func Median(values []float64) float64 { return measure.Percentile(values, 50) }

// Number writes three significant digits, or more before the point.
func Number(x float64) string {
	return strconv.FormatFloat(x, 'f', min(max(2-int(math.Floor(math.Log10(x))), 0), 6), 64)
}

// Spread writes the median of some rounds, then the least and the most.
func Spread(values []float64, unit string) string {
	if len(values) == 1 {
		return Number(values[0]) + unit
	}
	return fmt.Sprintf("%s%s (%s–%s)", Number(Median(values)), unit, Number(slices.Min(values)), Number(slices.Max(values)))
}

// Verdict says whether a target is met.
func Verdict(met bool) string {
	if met {
		return "yes"
	}
	return "**no**"
}

// A Table is a Markdown table that is printed row by row, with its heading before the first.
type Table struct {
	Columns []string
	begun   bool
}

// Row prints one row.
func (t *Table) Row(cells ...string) {
	if !t.begun {
		fmt.Printf("\n| %s |\n|%s\n", strings.Join(t.Columns, " | "), strings.Repeat("---|", len(t.Columns)))
		t.begun = true
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}
