package native

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// compile builds a shared library from C files and flags; the source "/dev/null" gives an empty one.
func compile(t *testing.T, path string, args ...string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	cc := exec.Command("cc", append([]string{"-shared", "-fPIC", "-Wl,--no-as-needed,-soname," + filepath.Base(path), "-o", path, "-x", "c"}, args...)...)
	if output, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return path
}

func TestWhichLibraryIsChosen(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv(LibraryVariable, "")
	expect := func(given string, cuda bool, want string) {
		t.Helper()
		if got, err := ORTLibrary(given, cuda); got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	dir, e, err := installedEdition(false)
	must(t, err)
	cpu := filepath.Join(dir, e.library)
	_, err = ORTLibrary("", false)
	wantError(t, err, cpu, "does not exist")
	expect("", false, compile(t, cpu, "/dev/null"))
	if _, err := ORTLibrary("", true); err == nil {
		t.Error("CUDA was given the CPU's library")
	}
	if dir, e, err := installedEdition(true); err == nil { // not every processor has this edition
		gpu := compile(t, filepath.Join(dir, e.library), "/dev/null")
		expect("", true, gpu)
		expect("", false, gpu)
		must(t, os.Truncate(gpu, 100))
		expect("", false, cpu)
	}
	t.Chdir(t.TempDir())
	named, _ := filepath.Abs(compile(t, "named.so", "/dev/null"))
	t.Setenv(LibraryVariable, "named.so")
	expect("", false, named)
	expect(cpu, false, cpu)
}

func TestFilesThatWouldUpsetTheLoaderAreRefused(t *testing.T) {
	dir := t.TempDir()
	whole, err := os.ReadFile(compile(t, dir+"/whole.so", "/dev/null"))
	must(t, err)
	foreign := append([]byte{}, whole...)
	foreign[18] = 22 // the header's processor: s390
	for want, data := range map[string][]byte{"damaged": whole[:len(whole)/2], "not a Linux library": nil, "another processor": foreign} {
		must(t, os.WriteFile(dir+"/bad.so", data, 0o666))
		_, err := ORTLibrary(dir+"/bad.so", false)
		wantError(t, err, dir+"/bad.so", want)
	}
	_, err = XLAPlugin(dir)
	wantError(t, err, "not a file")
}

// TestMain lets a test prepare CUDA in a new process, since a loaded library stays loaded.
func TestMain(m *testing.M) {
	path := os.Getenv("NATIVE_TEST_PREPARE")
	if path == "" {
		os.Exit(m.Run())
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	if strings.Contains(path, "xla") {
		fmt.Println(PrepareXLAForCUDA(path), os.Getenv("XLA_FLAGS"))
	} else if err := PrepareORTForCUDA(path); err != nil {
		fmt.Println(err)
	} else {
		fmt.Println("the provider loads:", load(filepath.Join(filepath.Dir(path), cudaProvider)) == nil)
		fmt.Println(FindGPU())
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
	<-interrupts
	defer func() { _ = recover() }()
	var nowhere *int
	fmt.Println(*nowhere)
}

func TestPreparingCUDAOnAStandInDriver(t *testing.T) {
	site := t.TempDir()
	driver := func(version, status string) string {
		return filepath.Dir(compile(t, filepath.Join(t.TempDir(), driverLibrary), "testdata/driver.c", "-DVERSION="+version, "-DSTATUS="+status))
	}
	expect := func(driver, path string, parts ...string) {
		t.Helper()
		child := exec.Command(os.Args[0])
		child.Env = []string{"NATIVE_TEST_PREPARE=" + path, "LD_LIBRARY_PATH=" + driver, "XLA_FLAGS=--mine"}
		output, err := child.CombinedOutput()
		if err != nil {
			t.Errorf("the process lost its signal handlers: %v", err)
		}
		wantError(t, fmt.Errorf("%s", output), parts...)
	}
	good := driver("13020", "0")
	library := filepath.Join(site, linuxLibrary)
	expect(good, library, "for the CPU only", "setup --cuda")

	runtime := compile(t, site+"/nvidia/cu13/lib/libcudart.so.13", "/dev/null")
	extra := compile(t, site+"/nvidia/extra/lib/libcuextra.so.1", "/dev/null")
	compile(t, filepath.Join(filepath.Dir(library), cudaProvider), "/dev/null", "-x", "none", runtime, extra)
	expect(good, library, "the provider loads: true", "Stand-in, 8192 MiB, driver for CUDA 13.2")
	expect(driver("12080", "0"), library, "supports CUDA 12.8", "needs CUDA 13")
	expect(driver("13000", "100"), library, "no CUDA-capable device", "error 100")
	must(t, os.Truncate(extra, 1000))
	expect(good, library, "libcuextra.so.1 is damaged")
	must(t, os.Remove(extra))
	expect(good, library, "needs NVIDIA's libcuextra.so.1;")

	for _, name := range []string{"cu13/lib/libcublas.so.13", "cu13/lib/libcublasLt.so.13", "cudnn/lib/libcudnn.so.9"} {
		compile(t, filepath.Join(site, "nvidia", name), "/dev/null")
	}
	must(t, os.MkdirAll(site+"/nvidia/cu13/nvvm/libdevice", 0o777))
	expect(good, site+"/jax_plugins/xla_cuda13/xla_cuda_plugin.so", `<nil> --mine --xla_gpu_cuda_data_dir="`+site+`/nvidia/cu13"`)
}
