#!/usr/bin/env bash
# Checks reseed on a machine with no Go and no network, and writes report.txt in the current folder.
# Usage: run.sh [--device cpu] [other flags of reseed selfcheck]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
gunzip -c "$here/reseed.gz" >"$work/reseed"
gunzip -c "$here/libonnxruntime-cpu.so.gz" >"$work/libonnxruntime-cpu.so"
chmod +x "$work/reseed"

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

{
  nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader 2>/dev/null || echo "no NVIDIA GPU was found"
  "$work/reseed" selfcheck --device cuda "$@"
} 2>&1 | tee report.txt
