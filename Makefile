# Go fetches the toolchain that go.mod names, even where GOTOOLCHAIN is set to local.
export GOTOOLCHAIN := $(shell sed -n 's/^toolchain //p' go.mod)
export CGO_ENABLED := 1

RESEED := bin/reseed
VENV := build/venv
DEMO := build/demo

.PHONY: build setup demo test race lint models clean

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

test: setup $(VENV)/ready
	go test ./...

race: setup
	go test -race -run 'Concurren|Close|Fork|Stream' ./runtime ./internal/onnxrt

lint: $(VENV)/ready
	test -z "$$(gofmt -l $$(git ls-files '*.go'))"
	go vet ./...
	go run honnef.co/go/tools/cmd/staticcheck@v0.8.2 ./...
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy

clean:
	rm -rf bin build dist

include $(wildcard mk/*.mk)
