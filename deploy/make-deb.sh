#!/usr/bin/env bash
# Installs what is missing, builds, and makes build/release/sagitta_VERSION_ARCHITECTURE.deb.
set -euo pipefail
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

install_packages dpkg-dev file
configure release
cmake --build --preset release --target sagitta sagitta_shared --parallel "$(nproc)"
cpack --config build/release/CPackConfig.cmake
