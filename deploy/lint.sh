#!/usr/bin/env bash
# Checks the format, the scripts, Python, the direction of includes, and all C++ with clang-tidy.
# It needs the release build and the Python packages that run-tests.sh makes.
set -euo pipefail
cd "$(dirname "$0")/.."

folders=(analysis checks cli client common examples library master python tests worker)
find "${folders[@]}" -regex '.*\.\(cpp\|hpp\|h\|cu\|cuh\)' -print0 | xargs -0 clang-format-19 --dry-run --Werror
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
may_include common/model 'common/model/'
may_include common 'common/|proto/'
may_include worker/tracking 'worker/tracking/|common/model/'
may_include checks 'checks/|worker/tracking/|common/model/'
may_include analysis 'analysis/|checks/|common/|proto/'
for folder in client master worker; do
  may_include "$folder" "$folder/|common/|proto/"
done
may_include library 'library/|checks/|client/|worker/|common/'
may_include python 'python/|library/|common/(model|files|system)/'

# A file that several targets compile is checked once. The emulator's build of the kernels stands for kernels.cu.
database=$(mktemp -d)
trap 'rm -rf "$database"' EXIT
cmake -DFROM=build/release/compile_commands.json -DTO="$database" -P cmake/LintDatabase.cmake
xargs -a "$database/files" -d '\n' -n 1 -P "$(nproc)" clang-tidy-19 -p "$database" --quiet \
  --extra-arg=-Wno-error 2> >(grep -v 'warnings\? generated' >&2)
