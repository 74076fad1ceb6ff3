#!/usr/bin/env bash
# Installs what is missing, builds, lints and tests.
#
#   deploy/run-tests.sh                   what CI runs
#   deploy/run-tests.sh stages [FILTER]   only the tests of single tracking stages, which are quick after an edit
#   deploy/run-tests.sh benchmark         every feature through every interface, in about six minutes
#   deploy/run-tests.sh address|thread    the suites under the address and undefined-behaviour, or thread, sanitizers
#   deploy/run-tests.sh fuzz [SECONDS]    libFuzzer on the parsers and the master's message handling
#   deploy/run-tests.sh packages          the Debian package, pip from git and a wheel, each against this checkout
#   deploy/run-tests.sh slurm             the batch script in a one-node Slurm of its own; it needs root
set -euo pipefail
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

build() {
  configure "$@" -DSAGITTA_TESTS=ON
  cmake --build --preset "$1" --parallel "$(nproc)"
}

build_with_python() {
  install_python_packages
  build release -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DSAGITTA_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python" \
    -Dpybind11_DIR="$("$venv/bin/pybind11-config" --cmakedir)"
}

# Of the OpenMP libraries only LLVM's tells the thread sanitizer of its barriers. GCC takes over ten minutes to
# instrument each vector target.
build_with_clang() {
  install_packages "${test_packages[@]}" clang-22 libclang-rt-22-dev libomp-22-dev llvm-22
  build "$1" -DCMAKE_CXX_FLAGS="$(gcc_library_option)"
}

run_suites() {
  ctest --test-dir "build/$1" --parallel 2 --output-on-failure --no-tests=error "${@:2}"
}

fuzz() {
  # A seed's first byte chooses the reader; see tests/fuzz/fuzz.cpp.
  local corpus=build/fuzz/corpus detector
  mkdir -p "$corpus"
  printf '\0hit_id,x,y,z\n1,137,0,1\n2,244,1,2\n3,351,2,3\n4,458,3,4\n5,565,4,5\n' >"$corpus/hits"
  for detector in detectors/*.toml; do
    { printf '\1' && cat "$detector"; } >"$corpus/${detector##*/}"
  done
  printf '\2r,z,br,bz\n0,0,0,2\n9,0,0,2\n0,9,0,2\n9,9,0,2\n' >"$corpus/field"
  local one_hit='\x0a\x08AAAAAAAA\x12\x04\x01\x00\x00\x00'
  printf '%b' '\x03\x00\x44\x08\x01\x1a\x1e' "$one_hit" '\x1a\x0cxxxxyyyyzzzz' >"$corpus/inline"
  printf '%b' '\x03\x05\x28\x08\x01\x1a\x10' "$one_hit" '\x18xxxxyyyyzzzz' >"$corpus/frames"
  printf '%b' '\x03\x01\x50\x08\x01\x1a\x24' "$one_hit" '\x32\x08\x40\x00\x00\x00\x00\x00\x00\x00\x3a\x08\x40\x00\x00\x00\x00\x00\x00\x00' >"$corpus/slots"
  { printf '\4\x0c\x12\x04\x7a\x02\x08\x01' && head -c 96 /dev/zero; } >"$corpus/result"
  { printf '\5' && cat io/toml/default_menu.toml; } >"$corpus/menu"
  { printf '\6\x88\0' && head -c 64 /dev/zero; } >"$corpus/cells"
  { printf '\6\x7f\x40' && head -c 112 /dev/zero; } >"$corpus/measurements"
  build/fuzz/sagitta-fuzz "$corpus" -max_total_time="$1" -timeout=20 -artifact_prefix=build/fuzz/
}

case ${1:-release} in
release)
  install_packages "${test_packages[@]}" clang-format-22 clang-tidy-22 libomp-22-dev shellcheck
  build_with_python
  deploy/lint.sh
  run_suites release
  ;;
stages)
  install_packages "${test_packages[@]}"
  configure release -DSAGITTA_TESTS=ON
  cmake --build --preset release --target sagitta-stage-tests --parallel "$(nproc)"
  build/release/sagitta-stage-tests --gtest_brief=1 --gtest_filter="*${2:-}*"
  ;;
benchmark)
  install_packages "${test_packages[@]}"
  build_with_python
  build/release/sagitta-benchmark
  for script in tests/clients/benchmark_*.py; do
    echo
    PYTHONPATH=build/release/python "$venv/bin/python" -B "$script"
  done
  ;;
address | thread)
  build_with_clang "$1"
  # Open MPI keeps memory until the process ends. The sanitizers cannot follow the emulator's fibers.
  # Stacks that are kept after a return make those fibers several times as slow.
  export ASAN_OPTIONS=detect_leaks=1:detect_stack_use_after_return=0
  export LSAN_OPTIONS=suppressions=$root/tests/support/leaks.supp:print_suppressions=0
  export TSAN_OPTIONS=suppressions=$root/tests/support/races.supp:halt_on_error=1:ignore_noninstrumented_modules=1
  [[ $1 == address ]] && skipped='^$' || skipped=EmulatedGpu
  run_suites "$1" --exclude-regex "$skipped"
  ;;
fuzz)
  build_with_clang fuzz
  fuzz "${2:-300}"
  ;;
packages)
  install_packages git python3-dev python3-venv
  deploy/make-deb.sh
  tests/clients/try_packages.sh build/release
  ;;
slurm)
  install_packages slurm-client slurmctld slurmd munge iproute2
  configure release
  cmake --build --preset release --target sagitta --parallel "$(nproc)"
  tests/clients/try_slurm.sh build/release/sagitta
  ;;
*)
  sed -n '2,10s/^# \?//p' "$0"
  exit 2
  ;;
esac
