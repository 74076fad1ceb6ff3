#!/usr/bin/env bash
# Checks the format, the scripts, Python, the direction of includes, and all C++ with clang-tidy.
# It needs the release build and the Python packages that run-tests.sh makes.
set -euo pipefail
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

folders=(calibration cli client common display examples io library master python simulation tests tracking validation
  worker)
find "${folders[@]}" -regex '.*\.\(cpp\|hpp\|h\|cu\|cuh\)' -print0 | xargs -0 clang-format-22 --dry-run --Werror
shellcheck --external-sources deploy/*.sh deploy/*.sbatch tests/clients/*.sh .ci/run
build/venv/bin/ruff format --quiet --check .
build/venv/bin/ruff check --quiet .
build/venv/bin/mypy --no-error-summary

# may_include FOLDER PATTERN: of the project's headers, the folder includes only those that match.
may_include() {
  if grep -rnE '^#include "' "$1" | grep -vE "#include \"($2)"; then
    echo "$1 may include only: $2" >&2
    exit 1
  fi
}
may_include common/event 'common/event/'
may_include common/detector 'common/(event|detector)/'
may_include common 'common/|proto/'
model='common/(event|detector)/'
may_include io "io/|$model|common/system/"
may_include tracking "tracking/|$model"
may_include simulation "simulation/|validation/truth.hpp|$model"
may_include validation/checks "validation/checks/|tracking/|$model"
may_include validation "validation/|io/|tracking/|$model"
may_include calibration "calibration/|validation/checks/|tracking/|io/|$model"
may_include display "display/|validation/|io/|$model"
may_include client 'client/|common/|proto/'
may_include master 'master/|io/load_settings.hpp|common/|proto/'
may_include worker 'worker/|tracking/|io/load_settings.hpp|common/|proto/'
may_include library 'library/|client/|worker/|validation/checks/|tracking/|io/|common/'
may_include python "python/|library/|io/|$model|common/system/"

# A file that several targets compile is checked once. The emulator's build of the kernels stands for kernels.cu.
database=$(mktemp -d)
trap 'rm -rf "$database"' EXIT
cmake -DFROM=build/release/compile_commands.json -DTO="$database" -P cmake/LintDatabase.cmake
# The units with most files go first, so that none is left to run alone at the end.
find "$database" -name '*.cpp' -printf '%s %p\n' | sort -rn | cut -d ' ' -f 2- |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-22 -p "$database" --config-file=.clang-tidy --quiet \
    --extra-arg=-Wno-error --extra-arg="$(gcc_library_option)" 2> >(grep -v 'warnings\? generated' >&2)
