# What the scripts share. Source it.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

mapfile -t build_packages < <(grep -v '^#' "$root/cmake/debian-packages.txt")
# shellcheck disable=SC2034
test_packages=(libgtest-dev libgmock-dev python3-pytest python3-jsonschema zstd gfortran)

# Installs those of the Debian packages that are missing. Without apt, CMake says what it lacks.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# build TARGET [CMAKE_OPTION...]. All that it prints goes to stderr, since stdout is for results.
build() {
  local target=$1
  shift
  install_packages "${build_packages[@]}"
  if (($#)) || [[ ! -f $root/build/build.ninja ]]; then
    cmake -S "$root" --preset default --log-level=WARNING "$@" >/dev/null
  fi
  cmake --build "$root/build" --target "$target" >&2
}
