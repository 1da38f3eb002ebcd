package native

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	cudaProvider = "libonnxruntime_providers_cuda.so"
	cudaRuntime  = "libcudart.so."
)

// nvidiaLibraries are those that the provider and the plugin may look for by name, each after the ones it needs.
var nvidiaLibraries = []string{
	"libcudart.so.13", "libnvJitLink.so.13", "libnvrtc.so.13", "libcublasLt.so.13", "libcublas.so.13", "libcurand.so.10",
	"libcufft.so.12", "libcusparse.so.12", "libcusolver.so.12", "libcupti.so.13", "libnccl.so.2", "libcudnn.so.9",
}

// A cudaUser is a library that computes on the GPU.
type cudaUser struct {
	path  string
	needs []string // NVIDIA's libraries without which it cannot start
}

// PrepareORTForCUDA checks the driver and loads what the CUDA provider beside ONNX Runtime's library needs.
func PrepareORTForCUDA(library string) error {
	user, err := providerBeside(library)
	if err != nil {
		return err
	}
	return user.prepare()
}

// PrepareXLAForCUDA checks the driver and loads what XLA's plugin needs. The plugin would end the process over
// some of these, rather than return an error.
func PrepareXLAForCUDA(plugin string) error {
	user := cudaUser{plugin, []string{"libcudart.so.13", "libcublasLt.so.13", "libcublas.so.13", "libcudnn.so.9"}}
	if err := user.prepare(); err != nil {
		return err
	}
	// XLA compiles with the toolkit's ptxas and libdevice. Without this flag it tries /usr/local/cuda and PATH.
	const flag = "--xla_gpu_cuda_data_dir"
	libdevice, found := user.inWheels("nvvm/libdevice")
	if flags := os.Getenv("XLA_FLAGS"); found && !strings.Contains(flags, flag) {
		return os.Setenv("XLA_FLAGS", strings.TrimSpace(fmt.Sprintf("%s %s=%q", flags, flag, filepath.Dir(filepath.Dir(libdevice)))))
	}
	return nil
}

func providerBeside(library string) (cudaUser, error) {
	path := filepath.Join(filepath.Dir(library), cudaProvider)
	if !exists(path) {
		return cudaUser{}, fmt.Errorf("%s is a build for the CPU only, with no %s beside it; run `%s`, or name a GPU build with --ort-library or %s",
			library, cudaProvider, SetupCommand(true), LibraryVariable)
	}
	f, err := elf.Open(path)
	if err != nil {
		return cudaUser{}, fmt.Errorf("%s is damaged (%w); run `%s`", path, err, SetupCommand(true))
	}
	defer f.Close()
	imported, err := f.ImportedLibraries() // they differ between builds
	return cudaUser{path, slices.DeleteFunc(imported, func(name string) bool {
		return name == driverLibrary || !strings.HasPrefix(name, "libcu") && !strings.HasPrefix(name, "libnv")
	})}, err
}

func (u cudaUser) prepare() error {
	defer KeepSignals()()
	gpu, err := FindGPU()
	if err != nil {
		return err
	}
	for _, name := range u.needs {
		if major, err := strconv.Atoi(strings.TrimPrefix(name, cudaRuntime)); err == nil && gpu.CUDAMajor < major {
			return fmt.Errorf("the NVIDIA driver supports CUDA %d.%d, but %s needs CUDA %d; update the driver",
				gpu.CUDAMajor, gpu.CUDAMinor, u.path, major)
		}
	}
	// Loading the wheels' copies first saves the user from setting LD_LIBRARY_PATH.
	for _, name := range slices.Concat(nvidiaLibraries, u.needs) {
		if path, found := u.inWheels("lib/" + name); found && !isLoaded(name) {
			if _, err = checkLibrary(path); err == nil {
				err = load(path)
			}
			if err != nil {
				return fmt.Errorf("%w; run `%s`", err, SetupCommand(true))
			}
		}
	}
	missing := slices.DeleteFunc(slices.Clone(u.needs), func(name string) bool { return load(name) == nil })
	if len(missing) > 0 {
		return fmt.Errorf("%s needs NVIDIA's %s; run `%s`, or add the folders that hold them to LD_LIBRARY_PATH",
			u.path, strings.Join(missing, ", "), SetupCommand(true))
	}
	return nil
}

// inWheels finds a file of NVIDIA's wheels where Install, pip or go-xla's installer puts them for this library.
func (u cudaUser) inWheels(file string) (path string, found bool) {
	for _, up := range []string{"../..", ".."} {
		root := filepath.Join(filepath.Dir(u.path), up, "nvidia")
		parts, _ := os.ReadDir(root)
		for _, part := range parts {
			if path := filepath.Join(root, part.Name(), file); exists(path) {
				return path, true
			}
		}
	}
	return "", false
}
