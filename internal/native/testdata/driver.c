// A stand-in for the NVIDIA driver, which answers the questions of FindGPU and nothing else. As a GPU library
// may, it takes over signals when it starts. Build it with -DVERSION=13000 -DSTATUS=0.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void die(int signal) { _exit(100 + signal); }

int cuInit(unsigned flags) {
	signal(SIGINT, die);
	signal(SIGSEGV, die);
	return STATUS;
}
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int size, int device) { snprintf(name, size, "Stand-in"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = (size_t)8 << 30; return 0; }
int cuGetErrorString(int code, const char **text) { *text = "no CUDA-capable device is detected"; return 0; }
