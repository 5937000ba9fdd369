#!/usr/bin/env bash
# Usage: check.sh WAY BUILD_DIR [NVCC]
# Builds and runs a user's project outside the checkout, in one of the ways below.
set -euo pipefail

way=$1 build=$2 nvcc=${3:-}
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$checkout/tests/package/project" project

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

expect_output() {
  local actual
  actual=$("$2")
  [[ $actual == "$1" ]] || fail "$2 printed '$actual', not '$1'"
}

# Installs in one place and moves the prefix to another, which it names in $prefix.
install_and_move() {
  prefix="$work/moved prefix"
  cmake --install "$build" --prefix "$work/prefix" >/dev/null
  mv "$work/prefix" "$prefix"
  if grep -rIlF -e "$checkout" -e "$build" -e "$work/prefix" "$prefix"; then
    fail "these files name the checkout, the build or the old prefix"
  fi
  [[ -z $(find "$prefix" -type l) ]] || fail "the prefix holds a link"
}

# expect_retranslation PROGRAM BUILD_COMMAND...
expect_retranslation() {
  local program=$1 before
  shift
  expect_output "7 21" "$program"
  before=$(stat -c %y "$program")
  "$@"
  [[ $(stat -c %y "$program") == "$before" ]] || fail "nothing changed, but $program was rebuilt"
  sed -i 's/OFFSET 0/OFFSET 100/' project/include/offset.h
  "$@"
  expect_output "107 121" "$program"
}

find_package() {
  install_and_move
  cmake -S project -B out -G "Unix Makefiles" -DWAY=find_package -DCMAKE_PREFIX_PATH="$prefix"
  cmake --build out --target drop_in
  expect_output "7 21" out/drop_in
  cmake --build out --target app
  grep -q gain.tuning out/gpu.avx2cuda/gpu.o.d || fail "the tuning file was not read"
  expect_retranslation out/app cmake --build out --target app
  [[ -n $nvcc ]] || return 0

  cmake -S project -B out -DWITH_CUDA=ON -DCMAKE_CUDA_COMPILER="$nvcc" -DCMAKE_CUDA_ARCHITECTURES=75
  cmake --build out --target app_on_gpu own_kernel
  if nvidia-smi -L 2>/dev/null | grep -q '^GPU '; then
    expect_output "107 121" out/app_on_gpu
    expect_output "107 121" out/own_kernel
  fi
}

flags() {
  install_and_move
  cmake -S project/flags -B out -G Ninja -DCMAKE_PREFIX_PATH="$prefix" 2>warnings ||
    fail "$(<warnings)"
  [[ ! -s warnings ]] || fail "CMake warned: $(<warnings)"
  cmake --build out
  expect_output "1 2 3 4 5 6 200 199901 202002 1 8 7 as on the CPU" out/app
}

# The translator is not compiled again, and both ways share one build of the runtime.
subproject() {
  mkdir repository
  cp -r "$checkout"/{CMakeLists.txt,cmake,include,runtime,translator} repository
  git -C repository init -q -b main
  git -C repository add .
  git -C repository -c user.name=test -c user.email=test -c commit.gpgsign=false commit -qm copy
  cmake -S project -B out -G Ninja -DWAY=FetchContent -DFROM="file://$work/repository" \
    -DAVX2CUDA_PREBUILT_PROGRAM="$build/bin/avx2cuda" -DAVX2CUDA_CUDA=OFF
  cmake --build out --target app -j 1
  expect_output "7 21" out/app

  rm out/app
  cmake -S project -B out -DWAY=add_subdirectory -DFROM="$work/out/_deps/avx2cuda-src"
  cmake --build out --target app -j 1
  expect_retranslation out/app cmake --build out --target app
}

headers_alone() {
  cmake -S project/headers_alone -B out -G Ninja -DFROM="$checkout" -DAVX2CUDA_CUDA=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_LLVM=ON
  cmake --build out
  expect_output 32 out/app
  [[ -z $(find out -name '*.a') ]] || fail "libraries were built that nothing uses"
}

debian_package() {
  cpack --config "$build/CPackConfig.cmake" -B package
  dpkg-deb --field package/avx2cuda_*.deb Depends | grep -q clang-19 || fail "Clang is no dependency"
  dpkg-deb --extract package/avx2cuda_*.deb root
  export PKG_CONFIG_PATH=$work/root/usr/lib/pkgconfig
  make -C project
  expect_retranslation project/app make -C project
}

# Runs the `sh` blocks of the tutorial.
tutorial() {
  install_and_move
  cp -r "$checkout/samples/incremental" incremental
  awk '/^```/ { inside = $0 == "```sh"; next } inside' "$checkout/docs/tutorial.md" >commands
  grep -q 'avx2cuda build' commands || fail "the tutorial has no commands"
  cd incremental
  PATH=$prefix/bin:$PATH bash -euxo pipefail ../commands
}

"$way"
