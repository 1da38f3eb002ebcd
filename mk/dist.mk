VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
DIST ?= dist
# The tests empty this, since -trimpath compiles every dependency anew.
DIST_FLAGS ?= -trimpath
RELEASE = reseed-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

ARM64 := build/arm64
ARM64_CC ?= aarch64-linux-gnu-gcc
ARM64_LIBS ?= /usr/aarch64-linux-gnu/lib
ON_ARM64 = XDG_CACHE_HOME=$(abspath $(ARM64))/cache qemu-aarch64 -cpu cortex-a72 -L $(ARM64)/sysroot $(ARM64)/reseed

SOAK ?= 10m

.PHONY: dist arm64-check soak

# For a robot: GOARCH=arm64 CC=aarch64-linux-gnu-gcc make dist
dist:
	set -e; release=$(RELEASE); dir=$(DIST)/$$release; rm -rf $$dir; \
	go build $(DIST_FLAGS) -ldflags '-s -w' -o $$dir/reseed ./cmd/reseed; \
	cp -R $(wildcard *.md LICENSE* NOTICE*) docs examples $$dir; \
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/reseed | sort -u > $$dir/modules; \
	echo "go $$(go env GOROOT)" >> $$dir/modules; \
	while read -r module source; do \
		mkdir -p $$dir/licences/$$module; \
		find "$$source" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
			-exec install -m 644 {} $$dir/licences/$$module \; ; \
	done < $$dir/modules; \
	rm $$dir/modules; \
	cd $(DIST); tar -czf $$release.tar.gz $$release; rm -rf $$release; shasum -a 256 $$release.tar.gz | tee $$release.tar.gz.sha256

# Needs Debian's g++-aarch64-linux-gnu and qemu-user.
# ONNX Runtime crashes on the host's /proc/cpuinfo, so QEMU's root has that of an Arm processor.
arm64-check: build
	GOARCH=arm64 CC=$(ARM64_CC) go build -o $(ARM64)/reseed ./cmd/reseed
	$(RESEED) setup --platform linux/arm64 --dir $(ARM64)/cache/reseed
	mkdir -p $(ARM64)/sysroot/proc
	ln -sfn $(ARM64_LIBS) $(ARM64)/sysroot/lib
	for core in $$(seq 0 $$(($$(nproc --all) - 1))); do \
		printf 'processor\t: %s\nFeatures\t: fp asimd crc32 cpuid\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n\n' $$core; \
	done > $(ARM64)/sysroot/proc/cpuinfo
	$(ON_ARM64) parity cubes
	$(ON_ARM64) predict abcds "The robot is facing south. The robot turns left." | grep "now facing east"

soak: build
	go run ./internal/e2e/soak --reseed $(RESEED) --duration $(SOAK)
