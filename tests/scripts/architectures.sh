#!/usr/bin/env bash
# The tests are built for the GPU that is present, unless the user has chosen otherwise.
set -euo pipefail
source "$(dirname "$0")/../../scripts/lib/setup.sh"

unset CUDAARCHS
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT

gpus=""
nvidia-smi() { echo "$gpus"; }

# expect ARCHITECTURES SITUATION
expect() {
  local found
  found=$(architectures_to_set "$build")
  [[ $found == "$1" ]] || die "$2: expected '$1', not '$found'"
}

expect "" "no GPU"
gpus="GPU 0: NVIDIA L4"
expect native "a new build"
echo "CMAKE_BUILD_TYPE:STRING=None" >"$build/CMakeCache.txt"
expect native "a build that another script has configured"
CUDAARCHS="80;86" expect "80;86" "a choice in the environment"
echo "CMAKE_CUDA_ARCHITECTURES:UNINITIALIZED=75" >>"$build/CMakeCache.txt"
expect "" "a choice in the cache"
