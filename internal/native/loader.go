package native

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

static struct sigaction saved[NSIG];

static void save_signals(void) {
	for (int s = 1; s < NSIG; s++) sigaction(s, NULL, &saved[s]);
}

// A signal that had no handler stays with the library that has taken it.
static void restore_signals(void) {
	for (int s = 1; s < NSIG; s++)
		if (saved[s].sa_handler != SIG_DFL) sigaction(s, &saved[s], NULL);
}
*/
import "C"

import (
	"errors"
	"runtime"
	"sync"
	"unsafe"
)

// Symbol loads a shared library for good and returns the address of one of its functions.
func Symbol(library, name string) (unsafe.Pointer, error) {
	handle, err := dlopen(library, 0)
	if err != nil {
		return nil, err
	}
	return withLoader(name, func(name *C.char) unsafe.Pointer { return C.dlsym(handle, name) })
}

// load loads a shared library for good. Others that need it by its name then get this copy, wherever it lies.
func load(library string) error {
	_, err := dlopen(library, 0)
	return err
}

func isLoaded(name string) bool {
	_, err := dlopen(name, C.RTLD_NOLOAD)
	return err == nil
}

func dlopen(library string, flags C.int) (unsafe.Pointer, error) {
	return withLoader(library, func(name *C.char) unsafe.Pointer { return C.dlopen(name, C.RTLD_LAZY|flags) })
}

func withLoader(name string, call func(*C.char) unsafe.Pointer) (unsafe.Pointer, error) {
	runtime.LockOSThread() // dlerror's text belongs to the thread
	defer runtime.UnlockOSThread()
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	if address := call(cName); address != nil {
		return address, nil
	}
	return nil, errors.New(C.GoString(C.dlerror()))
}

var signals struct {
	sync.Mutex
	keepers int
}

// KeepSignals notes the process's signal handlers and returns a function that puts them back. GPU libraries can
// install their own as they start, after which Ctrl+C, or a nil pointer that Go would recover from, kills the process.
func KeepSignals() (restore func()) {
	signals.Lock()
	defer signals.Unlock()
	if signals.keepers++; signals.keepers == 1 { // a later keeper could see a library's handlers
		C.save_signals()
	}
	return func() {
		signals.Lock()
		defer signals.Unlock()
		signals.keepers--
		C.restore_signals()
	}
}
