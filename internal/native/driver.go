package native

/*
#include <stddef.h>

// Go cannot call a function pointer. These are the signatures of the driver's functions that are used.
static int cu_init(void *f) { return ((int (*)(unsigned))f)(0); }
static int cu_version(void *f, int *version) { return ((int (*)(int *))f)(version); }
static int cu_device(void *f, int *device) { return ((int (*)(int *, int))f)(device, 0); }
static int cu_name(void *f, char *name, int size, int device) { return ((int (*)(char *, int, int))f)(name, size, device); }
static int cu_memory(void *f, size_t *bytes, int device) { return ((int (*)(size_t *, int))f)(bytes, device); }
static int cu_error(void *f, int code, const char **text) { return ((int (*)(int, const char **))f)(code, text); }
*/
import "C"

import (
	"cmp"
	"fmt"
	"unsafe"
)

const driverLibrary = "libcuda.so.1"

// A GPU is the first card that the NVIDIA driver shows to this process, which CUDA_VISIBLE_DEVICES can choose.
type GPU struct {
	Name                 string
	Memory               uint64 // bytes
	CUDAMajor, CUDAMinor int    // the latest CUDA that the driver supports
}

func (g GPU) String() string {
	return fmt.Sprintf("%s, %d MiB, driver for CUDA %d.%d", g.Name, g.Memory>>20, g.CUDAMajor, g.CUDAMinor)
}

// FindGPU starts the NVIDIA driver and asks it for the card.
func FindGPU() (GPU, error) {
	defer KeepSignals()()
	if err := load(driverLibrary); err != nil {
		return GPU{}, fmt.Errorf("the NVIDIA driver is missing (%w); install release 580 or later, or give the container the GPU", err)
	}
	var missing error
	find := func(name string) unsafe.Pointer {
		f, err := Symbol(driverLibrary, name)
		missing = cmp.Or(missing, err)
		return f
	}
	start, getVersion, getDevice := find("cuInit"), find("cuDriverGetVersion"), find("cuDeviceGet")
	getName, getMemory, getError := find("cuDeviceGetName"), find("cuDeviceTotalMem_v2"), find("cuGetErrorString")
	if missing != nil {
		return GPU{}, fmt.Errorf("the NVIDIA driver is damaged: %w", missing)
	}

	var version, device C.int
	var name [256]C.char
	var memory C.size_t
	code := C.cu_init(start)
	if code == 0 {
		code = cmp.Or(C.cu_version(getVersion, &version), C.cu_device(getDevice, &device),
			C.cu_name(getName, &name[0], C.int(len(name)-1), device), C.cu_memory(getMemory, &memory, device))
	}
	if code != 0 {
		var text *C.char
		C.cu_error(getError, code, &text)
		return GPU{}, fmt.Errorf("the NVIDIA driver offers no GPU: %s (CUDA error %d); check nvidia-smi and CUDA_VISIBLE_DEVICES", C.GoString(text), code)
	}
	return GPU{C.GoString(&name[0]), uint64(memory), int(version / 1000), int(version % 1000 / 10)}, nil
}
