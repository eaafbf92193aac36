#!/usr/bin/env bash
# Installs this checkout on every host of a TPU VM or pod, and runs one ralf command across them.
#
#   scripts/tpu.sh NAME ZONE train --config paper:pku --config.data.batch=256 \
#       --config.data.path=gs://BUCKET/pku --workdir gs://BUCKET/run
#
# The VM must exist. Its own Python may be too old, so uv fetches one. After a preemption, run this again.
set -euo pipefail
if (($# < 3)); then
    sed -n '2,7s/^# \?//p' "$0" >&2
    exit 2
fi
name=$1 zone=$2
shift 2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git -C "$(dirname "$0")/.." archive --output "$work/ralf-jax.tar" HEAD
tpu=(gcloud compute tpus tpu-vm)
"${tpu[@]}" scp "$work/ralf-jax.tar" "$name:ralf-jax.tar" --zone "$zone" --worker all
"${tpu[@]}" ssh "$name" --zone "$zone" --worker all --command "
    set -e
    rm -rf .ralf-jax/source && mkdir -p .ralf-jax/source && tar -xf ralf-jax.tar -C .ralf-jax/source
    python3 -m pip install --quiet --upgrade --target .ralf-jax/uv uv
    .ralf-jax/uv/bin/uv venv --quiet --allow-existing --python $(printf %q "${PYTHON:-3.12}") .ralf-jax/venv
    .ralf-jax/uv/bin/uv pip install --quiet --python .ralf-jax/venv --reinstall-package ralf-jax './.ralf-jax/source[tpu]'
    .ralf-jax/venv/bin/ralf $(printf '%q ' "$@")--cluster"
