#!/usr/bin/env bash
# Checks reseed on a machine with no Go and no network, and writes a report in the current folder.
#   run.sh [--device cpu] [flags of reseed selfcheck]    does it work?         report.txt
#   run.sh speed [--device cpu] [flags of compare]       beside the peers      speed.txt
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for file in reseed compare libonnxruntime-cpu.so; do gunzip -c "$here/$file.gz" >"$work/$file"; done
chmod +x "$work/reseed" "$work/compare"

# A Python environment with jax[cuda13] or PyTorch has XLA's plugin and NVIDIA's libraries.
site=$(python3 -c 'import sysconfig; print(sysconfig.get_path("platlib"))' 2>/dev/null || true)
plugin=$site/jax_plugins/xla_cuda13/xla_cuda_plugin.so
if [ -z "${RESEED_XLA_PLUGIN:-}" ] && [ -e "$plugin" ]; then export RESEED_XLA_PLUGIN=$plugin; fi

if [ -z "${RESEED_ORT_LIBRARY:-}" ]; then
  if compgen -G "$here/onnxruntime-gpu.part-*" >/dev/null; then
    cat "$here"/onnxruntime-gpu.part-* | tar -xz -C "$work"
    ln -s "$site/nvidia" "$work/nvidia"
    RESEED_ORT_LIBRARY=$(echo "$work"/onnxruntime/capi/libonnxruntime.so.*)
  elif [ -e "$site/onnxruntime/capi/libonnxruntime_providers_cuda.so" ]; then
    RESEED_ORT_LIBRARY=$(echo "$site"/onnxruntime/capi/libonnxruntime.so.*)
  else
    RESEED_ORT_LIBRARY=$work/libonnxruntime-cpu.so
  fi
  export RESEED_ORT_LIBRARY
fi

card() { nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader 2>/dev/null || echo "no NVIDIA GPU was found"; }

# The weights have distilgpt2's shape, and train until their answers are well formed. A CPU gets a far smaller model.
speed() {
  local device=cuda shape=(768 6) recipe=(--steps 3000 --batch 64 --rate 3e-4)
  if [[ " $* " == *" --device cpu "* ]]; then device=cpu shape=(64 2) recipe=(--steps 300 --batch 8 --rate 3e-3); fi
  cp -r "$here/gpt2" "$work"
  PYTHONPATH=$here python3 -m peers.random_gpt2 "$work/gpt2" "${shape[@]}"
  "$work/reseed" train cubes --arch two-pass --backbone "$work/gpt2" --episodes 32768 "${recipe[@]}" --precision bf16 \
    --device $device --out "$work/dg-two"
  for precision in fp32 fp16; do
    "$work/reseed" export "$work/dg-two" --precision $precision --device $device --out "$work/dg-two.$precision"
  done
  "$work/compare" --gpu --device $device --rounds 3 --python python3 --peers "$here" --backbone "$work/gpt2" \
    --runs "$work" --bundles "$work" "$@"
}

if [ "${1:-}" = speed ]; then
  { card && speed "${@:2}"; } 2>&1 | tee speed.txt
else
  { card && "$work/reseed" selfcheck --device cuda "$@"; } 2>&1 | tee report.txt
fi
