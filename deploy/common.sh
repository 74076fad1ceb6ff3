# Sourced by the other scripts here.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Debian's GCC and CMake are too old for the build. Its g++ gives the C library's headers, and serves nvcc.
build_packages=(
  g++ ninja-build pkg-config
  libopenmpi-dev openmpi-bin libhwloc-dev libzmq3-dev cppzmq-dev libprotobuf-dev protobuf-compiler
  libhwy-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev libfmt-dev libspdlog-dev libfast-float-dev
  zlib1g-dev libzstd-dev libxxhash-dev libmicrohttpd-dev prometheus-cpp-dev
)
# shellcheck disable=SC2034
test_packages=(
  libgtest-dev librapidcheck-dev libboost-context-dev ccache iproute2 zstd
  chromium chromium-driver python3-selenium prometheus systemd
)
# The tests want only programs from these. Each also has a daemon of its name, which Debian would start.
daemon_packages=(prometheus munge slurmctld slurmd)
venv=$root/build/venv

# Installs what the build needs and the packages named, as far as they are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; going on in the hope that these are installed: ${build_packages[*]} $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "${build_packages[@]}" "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  for package in "${missing[@]}"; do
    if [[ -d /run/systemd/system && " ${daemon_packages[*]} " == *" $package "* ]]; then
      echo "Masking $package.service so that it does not start; 'systemctl unmask $package' undoes that"
      "${as_root[@]}" systemctl mask --quiet "$package.service"
    fi
  done
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Makes $venv, with the Python packages of the tests and linters.
install_python_packages() {
  install_packages python3-dev python3-venv
  [[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$root/tests/clients/requirements.txt"
}

# The option that gives Clang's tools the standard library of the GCC in use. They would take the system's.
gcc_library_option() {
  echo "--gcc-install-dir=$(dirname "$("${CXX:-c++}" -print-libgcc-file-name)")"
}

# configure PRESET [CMAKE OPTION...]
configure() {
  cmake -S "$root" --preset "$@" --log-level=WARNING
}
