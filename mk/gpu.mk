GPU_CHECK := build/gpu-check

.PHONY: gpu-check gpu-library

# A folder for a machine with no Go and no network. It holds the CPU library, so that training can be checked
# even where there is no GPU build of ONNX Runtime.
gpu-check: build
	rm -rf $(GPU_CHECK) && mkdir -p $(GPU_CHECK)
	go build -trimpath -ldflags=-s -o $(GPU_CHECK)/reseed ./cmd/reseed
	$(RESEED) setup --dir build/cpu-library
	cp build/cpu-library/*/onnxruntime/capi/libonnxruntime.so.* $(GPU_CHECK)/libonnxruntime-cpu.so
	go build -trimpath -ldflags=-s -o $(GPU_CHECK)/compare ./bench/compare
	gzip $(GPU_CHECK)/reseed $(GPU_CHECK)/compare $(GPU_CHECK)/libonnxruntime-cpu.so
	mkdir $(GPU_CHECK)/peers $(GPU_CHECK)/gpt2 && cp bench/peers/*.py $(GPU_CHECK)/peers
	cd $(GPU_CHECK)/gpt2 && curl -fsSL --remote-name-all "$${HF_ENDPOINT:-https://huggingface.co}/distilbert/distilgpt2/resolve/main/{vocab.json,merges.txt}"
	cp mk/gpu-check.sh $(GPU_CHECK)/run.sh

# ONNX Runtime's GPU build, in parts small enough for any transfer. Put them beside run.sh.
gpu-library: build
	rm -rf build/gpu-library && mkdir -p build/gpu-library
	$(RESEED) setup --cuda --dir build/cuda-library
	tar -cz -C build/cuda-library/*cuda*/ onnxruntime | split -b 30M - build/gpu-library/onnxruntime-gpu.part-
