# Benchmarks; docs/performance.md has the method. Any of these may be set on the command line.
ROWS ?=
ROUNDS ?= 5
THREADS ?=
EPISODES ?= 1000000
BENCH_RUNS ?= build/bench/runs
BENCH_BUNDLES ?= build/bench/bundles
PEERS_PYTHON ?= build/peers/bin/python

COMPARE = build/bench/compare --reseed $(RESEED) --python $(PEERS_PYTHON) \
	--runs $(BENCH_RUNS) --bundles $(BENCH_BUNDLES) --rounds $(ROUNDS) $(if $(THREADS),--threads $(THREADS)) --rows "$$ROWS"

.PHONY: bench bench-scaling
bench bench-scaling: export ROWS := $(value ROWS)

# Only what the chosen rows need is installed, trained and exported.
bench: setup
	go build -o build/bench/compare ./bench/compare
	@needs=$$($(COMPARE) --needs) && $(MAKE) --silent --no-print-directory $(RESEED) $$(echo "$$needs" | sort -u)
	@$(COMPARE)

bench-scaling: setup
	go build -o build/bench/scaling ./bench/scaling
	@build/bench/scaling --reseed $(RESEED) --episodes $(EPISODES) --rows "$$ROWS"

build/peers/bin/python: bench/peers/requirements.txt
	rm -rf build/peers
	python3 -m venv --copies build/peers && build/peers/bin/pip install --quiet -r $< || { rm -rf build/peers; exit 1; }

TRAIN_dg-two := --arch two-pass --backbone distilgpt2 --steps 300 --batch 4 --episodes 16384
TRAIN_dg-text := --arch text-only --backbone distilgpt2 --steps 120 --batch 4 --episodes 16384
TRAIN_tiny-two := --arch two-pass --minutes 1
TRAIN_recurrent :=

# A run takes its name only when it has finished. One that was interrupted continues.
.PRECIOUS: $(BENCH_RUNS)/%/checkpoint.safetensors
$(BENCH_RUNS)/%/checkpoint.safetensors:
	$(RESEED) train cubes $(TRAIN_$*) --out $(@D).partial
	mv $(@D).partial $(@D)

EXPORTER := $(filter-out %_test.go,$(wildcard export/*.go models/*.go internal/bundle/*.go internal/stepgraph/*.go))

$(BENCH_BUNDLES)/%.fp32: $(BENCH_RUNS)/%/checkpoint.safetensors $(EXPORTER)
	$(RESEED) export $(<D) --out $@ >&2

$(BENCH_BUNDLES)/%.int8: $(BENCH_RUNS)/%/checkpoint.safetensors $(EXPORTER)
	$(RESEED) export $(<D) --out $@ --precision int8 >&2

$(BENCH_BUNDLES)/%.plain: $(BENCH_RUNS)/%/checkpoint.safetensors $(EXPORTER)
	$(RESEED) export $(<D) --out $@ --plain >&2
