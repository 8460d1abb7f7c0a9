# shellcheck shell=bash
# What the scripts share: installing packages, building, and pointing Lua at the build.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${CLCORE_TOOLS:-${XDG_CACHE_HOME:-${HOME:-$root/build}/.cache}/clcore-dev}
export CLCORE_BUILD=${CLCORE_BUILD:-$root/build}
export CLCORE_LUA=${CLCORE_LUA:-lua5.4}

say() { echo "${0##*/}: $*" >&2; }
die() { say "$@" && exit 1; }

# Prints the comment that opens the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

has_header() {
  local prefixes=${CMAKE_PREFIX_PATH:-/usr}:
  CPATH=${prefixes//:/\/include:}${CPATH-} cc -E -include "$1" -x c /dev/null
}

has_module() { lua5.4 -e "os.exit(package.searchpath('$1', package.path .. ';' .. package.cpath) ~= nil)"; }

# Whether this machine has what a Debian package provides, wherever it came from.
has() {
  case $1 in
    gcc) command -v cc ;;
    libc6-dev) has_header stdio.h ;;
    ninja-build) command -v ninja ;;
    binutils) command -v readelf ;;
    iproute2) command -v ss ;;
    liblua5.4-dev) has_header lua5.4/lua.h ;;
    ocl-icd-opencl-dev) has_header CL/cl.h ;;
    libpng-dev) has_header png.h ;;
    zlib1g-dev) has_header zlib.h ;;
    libclblast-dev) has_header clblast_c.h ;;
    pocl-opencl-icd) grep -rqi pocl /etc/OpenCL/vendors ;;
    python3-numpy) /usr/bin/python3 -c "import numpy" ;;
    lua-check) command -v luacheck ;;
    lua-*) has_module "${1#lua-}" ;;
    *) command -v "$1" ;;
  esac >/dev/null 2>&1
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  command -v apt-get >/dev/null || return
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" -o Acquire::Retries=0 update
  "${apt[@]}" install -y --no-install-recommends "$@"
} >&2

# Installs those of the Debian packages that are missing. Failing that it names them and goes on,
# since much works without some of them.
need() {
  local package missing=()
  for package; do has "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  apt_install "${missing[@]}" ||
    say "apt could not install these; install them or your system's equivalents: ${missing[*]}"
}

need_to_build() {
  need gcc libc6-dev cmake ninja-build lua5.4 liblua5.4-dev ocl-icd-opencl-dev pocl-opencl-icd \
    libpng-dev zlib1g-dev libclblast-dev
}

need_to_test() {
  need_to_build
  need lua-busted lua-luv lua-cqueues lua-dkjson oclgrind python3-numpy
}

# need_conda NAME PACKAGE...: installs conda-forge's packages in $tools/NAME, once.
need_conda() {
  local prefix=$tools/$1
  shift
  mkdir -p "$tools"
  (
    flock 9
    [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && exit
    command -v micromamba >/dev/null || die "micromamba is needed to install $* from conda-forge"
    say "installing $* from conda-forge in $prefix"
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2 || exit
    echo "$*" >"$prefix/.packages"
  ) 9>"$tools/conda.lock"
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

# configure [CMAKE OPTION...]
configure() { CMAKE_GENERATOR=Ninja quietly cmake -S "$root" -B "$CLCORE_BUILD" "$@"; }

# build TARGET
build() {
  if [[ ! -f $CLCORE_BUILD/cmake_install.cmake ]]; then
    say "building in $CLCORE_BUILD"
    configure -DBUILD_TESTING=ON
  fi
  quietly cmake --build "$CLCORE_BUILD" --target "$1"
}

use_build() {
  export LUA_CPATH="$CLCORE_BUILD/?.so;${LUA_CPATH:-;}"
  export LUA_PATH="$root/src/lua/?.lua;${LUA_PATH:-;}"
}
