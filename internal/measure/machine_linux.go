package measure

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// RusageUnit is the bytes in one unit of a syscall.Rusage's Maxrss.
const RusageUnit = 1024

// Processor names the CPU.
func Processor() string {
	name := procField("/proc/cpuinfo", "model name")
	if name == "" { // ARM has none
		return runtime.GOARCH
	}
	if family := procField("/proc/cpuinfo", "cpu family"); family != "" { // a virtual machine's name alone says little
		name += fmt.Sprintf(" (family %s, model %s)", family, procField("/proc/cpuinfo", "model"))
	}
	return name
}

// peakMB avoids getrusage, whose peak starts at that of the parent process.
func peakMB() (float64, error) {
	var kilobytes float64
	if _, err := fmt.Sscan(procField("/proc/self/status", "VmHWM"), &kilobytes); err != nil {
		return 0, fmt.Errorf("cannot read the peak memory from /proc/self/status: %w", err)
	}
	return kilobytes * 1024 / 1e6, nil
}

func procField(path, name string) string {
	data, _ := os.ReadFile(path) // a missing file has no fields
	for line := range strings.Lines(string(data)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
