package measure

import (
	"cmp"
	"runtime"
	"syscall"
)

// RusageUnit is the bytes in one unit of a syscall.Rusage's Maxrss.
const RusageUnit = 1

// Processor names the CPU.
func Processor() string {
	name, _ := syscall.Sysctl("machdep.cpu.brand_string")
	return cmp.Or(name, runtime.GOARCH)
}

func peakMB() (float64, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Maxrss) / 1e6, err
}
