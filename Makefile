# Go fetches the toolchain that go.mod names, even where GOTOOLCHAIN is set to local.
export GOTOOLCHAIN := $(shell sed -n 's/^toolchain //p' go.mod)
export CGO_ENABLED := 1

RESEED := bin/reseed
VENV := build/venv
DEMO := build/demo

.PHONY: build setup demo test test-services race lint clean

build:
	go build -o $(RESEED) ./cmd/reseed

setup: build
	$(RESEED) setup

demo: setup
	rm -rf $(DEMO)
	$(RESEED) train cubes --minutes 2 --out $(DEMO)/run
	$(RESEED) export $(DEMO)/run --out $(DEMO)/model
	$(RESEED) parity $(DEMO)/run $(DEMO)/model
	$(RESEED) eval $(DEMO)/model
	$(RESEED) predict $(DEMO)/model --trace "A green, a purple, a red, a blue, and a yellow block start in columns one through five respectively. The robot picks up the green block and places it in column five. Then the robot picks up the yellow block and places it in column two."

# The tests run the Python examples, and the linters check them.
$(VENV)/ready: Makefile
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet onnxruntime==1.30.0 numpy ruff mypy
	touch $@

# XLA's plugin for the CPU lets the tests take the path that a GPU trains on. It exists for one platform.
ifeq ($(shell uname -sm),Linux x86_64)
XLA := build/xla/xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so
$(XLA): | $(VENV)/ready
	$(VENV)/bin/pip install --quiet --no-deps --target build/xla xla-cpu-pjrt==0.0.1
endif

# These tests need more than Go and pip: a real browser and a real LLM server.
SERVICES := ^TestPlayground$$|^TestRealServer$$

test-services: setup
	.ci/embed
	.ci/llm
	go test -run '$(SERVICES)' ./internal/e2e ./internal/llm ./internal/experiment/incontext ./runtime/translate/prompted

test: setup $(VENV)/ready $(XLA)
	RESEED_TEST_XLA_PLUGIN=$(abspath $(XLA)) go test -timeout 20m -skip '$(SERVICES)' ./...
	$(if $(XLA),RESEED_XLA_PLUGIN=$(abspath $(XLA)) go test -tags xla -run XLA ./internal/backend)

race: setup
	go test -race -run 'Concurren|Close|Fork|Stream' ./runtime ./runtime/serve/... ./internal/onnxrt

lint: $(VENV)/ready
	test -z "$$(gofmt -l $$(git ls-files '*.go'))"
	go vet ./...
	go run honnef.co/go/tools/cmd/staticcheck@v0.8.2 ./...
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy

clean:
	rm -rf bin build dist

include $(wildcard mk/*.mk)
