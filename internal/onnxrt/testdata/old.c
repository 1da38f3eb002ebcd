// An ONNX Runtime that is too old. Its version also says whether telemetry was off when it was loaded.
#include <stdlib.h>

static const char *version = "1.16.3+telemetry";

__attribute__((constructor)) static void loaded(void) {
	const char *off = getenv("ORT_DISABLE_TELEMETRY");
	if (off && *off == '1') version = "1.16.3";
}

static const void *get_api(unsigned wanted) { return NULL; }
static const char *get_version(void) { return version; }
static const void *base[] = {get_api, get_version};

const void *OrtGetApiBase(void) { return base; }
