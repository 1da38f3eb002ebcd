package backend

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gomlx/compute"
	"github.com/gomlx/go-xla/compute/xla" // its downloader is a separate package, which is not linked
	"github.com/gomlx/go-xla/pjrt"

	_ "github.com/reseed/reseed/internal/backend/quiet" // see its comment
	"github.com/reseed/reseed/internal/native"
)

// WantsXLAOnCPU says that training on the CPU goes through XLA. It leaves out a variable that names a CUDA plugin, since that is set once for all commands.
func (o Options) WantsXLAOnCPU() bool {
	variable := os.Getenv(native.PluginVariable)
	return o.XLAPlugin != "" || variable != "" && !isCUDAPlugin(variable)
}

// isCUDAPlugin goes by the name, as go-xla does when it chooses the precision of products.
func isCUDAPlugin(path string) bool { return pjrt.IsCUDAName(filepath.Base(path)) }

func openXLA(o Options, cuda bool) (compute.Backend, error) {
	plugin, err := native.XLAPlugin(o.XLAPlugin)
	if err != nil {
		return nil, fmt.Errorf("cannot load XLA's plugin: %w; name one with --xla-plugin or %s, or for CUDA run `%s`",
			err, native.PluginVariable, native.SetupCommand(true))
	}
	switch {
	case cuda && !isCUDAPlugin(plugin):
		return nil, fmt.Errorf("cannot train on CUDA with %s: the name of a CUDA plugin holds \"cuda\"", plugin)
	case !cuda && isCUDAPlugin(plugin):
		return nil, fmt.Errorf("%s is a CUDA plugin; use it with --device cuda", plugin)
	case strings.Contains(plugin, ","):
		return nil, fmt.Errorf("cannot load %s: GoMLX does not take a plugin whose path holds a comma", plugin)
	}
	defer native.KeepSignals()()
	if cuda {
		if err := native.PrepareXLAForCUDA(plugin); err != nil {
			return nil, fmt.Errorf("cannot train on CUDA: %w", err)
		}
	}
	if err := errors.Join(
		os.Setenv("TF_CPP_MIN_LOG_LEVEL", cmp.Or(os.Getenv("TF_CPP_MIN_LOG_LEVEL"), "3")), // errors are returned, not printed
		os.Setenv("PJRT_NPROC", strconv.Itoa(orAllCores(o.Threads))),                      // the size of XLA's thread pools
		os.Setenv("GOPJRT_CUDA_CHECKS", "0"),                                              // they warn of any layout but go-xla's own
	); err != nil {
		return nil, err
	}
	if _, err := native.Symbol(plugin, pjrt.GetPJRTApiFunctionName); err != nil { // go-xla would also log it
		return nil, fmt.Errorf("cannot load XLA's plugin: %w", err)
	}
	options := pjrt.NamedValuesMap{}
	if !cuda {
		options["cpu_device_count"] = int64(1) // by default there are four, with at least a thread each
	}
	b, err := xla.NewWithOptions(plugin+",tf32=false,preallocate=false", options)
	if err != nil {
		return nil, fmt.Errorf("cannot start XLA: %w", err)
	}
	if device := b.DeviceDescription(0); cuda && strings.Contains(strings.ToLower(device), "cpu") {
		b.Finalize()
		return nil, fmt.Errorf("cannot train on CUDA with %s: its device is %s", plugin, device)
	}
	return b, nil
}

// xlaOutOfMemory looks for PJRT's code RESOURCE_EXHAUSTED, which go-xla gives only as text, and for XLA's wording.
func xlaOutOfMemory(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "PJRT error (code=8)") || strings.Contains(err.Error(), "Out of memory"))
}
