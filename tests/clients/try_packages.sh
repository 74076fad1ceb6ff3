#!/usr/bin/env bash
# try_packages.sh BUILD: outside the checkout, the Debian package, an install from git and a wheel must each give the
# checkout's result. The event is trackml-barrel if SAGITTA_DATA has it, or simulated. pip builds the last commit.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

events=${SAGITTA_DATA:-}/trackml-barrel
if [[ ! -d $events ]]; then
  events=$scratch/events
  "$build/sagitta" simulate --detector trackml --events 1 --out "$events"
fi
"$build/sagitta" find "$events" --detector trackml --out expected

try_debian_package() {
  dpkg-deb --info "$build"/sagitta_*.deb
  dpkg-deb --extract "$build"/sagitta_*.deb unpacked
  unpacked/usr/bin/sagitta find "$events" --detector trackml --out from-deb
  diff --recursive --exclude summary.json --exclude '.*' expected from-deb
}

# try_python_package ENVIRONMENT SOURCE
try_python_package() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet "$2"
  PYTHONPATH=$root/tests/clients "$1/bin/python" -B - "$events"/*-hits.csv* expected/*-tracks.csv <<'PYTHON'
import importlib.resources, sys
import sagitta, tables
assert all((importlib.resources.files(sagitta) / name).is_file() for name in ("py.typed", "_core.pyi"))
result = sagitta.find(sys.argv[1], detector="trackml")
tables.assert_as_files(result, sys.argv[2].removesuffix("-tracks.csv"))
print(sagitta.__file__, "gives the same", result)
PYTHON
}

try_debian_package
# Asking for MPI or CUDA would now be an error.
export CMAKE_ARGS="-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON"
# pip keeps the wheel that it builds from a commit, which saves building it again.
export PIP_CACHE_DIR=$scratch/cache
source="git+file://$root@$(git -C "$root" rev-parse HEAD)#egg=sagitta"
try_python_package from-git "$source"
from-git/bin/pip wheel --quiet --no-deps --wheel-dir dist "$source"
from-git/bin/pip install --quiet auditwheel patchelf
PATH=$scratch/from-git/bin:$PATH auditwheel repair dist/*.whl 2>&1 | tail -n 3
try_python_package from-wheel wheelhouse/*.whl
echo "All three give the checkout's result."
