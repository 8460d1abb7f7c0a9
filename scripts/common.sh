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
  CPATH=${prefixes//:/\/include:}${CPATH-} cc -E -include "$1" "${@:2}" -x c /dev/null
}

has_module() { LUA_INIT='' lua5.4 -e "os.exit(package.searchpath('$1', package.path .. ';' .. package.cpath) ~= nil)"; }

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
    libzip-dev) has_header zip.h ;;
    libjpeg-dev) has_header jpeglib.h ;;
    libsndfile1-dev) has_header sndfile.h ;;
    libjansson-dev) has_header jansson.h ;;
    # -M -MG: this header includes others that only its user's options choose.
    libvkfft-dev) has_header vkFFT.h -M -MG | grep /vkFFT.h ;;
    gnuplot-nox) command -v gnuplot ;;
    libopenblas0) /sbin/ldconfig -p | grep libopenblas.so.0 ;;
    libopenblas64-0) /sbin/ldconfig -p | grep libopenblas64.so.0 ;;
    pocl-opencl-icd) grep -rqi pocl /etc/OpenCL/vendors ;;
    debian-archive-keyring) test -f /usr/share/keyrings/debian-archive-keyring.gpg ;;
    python3-numpy) /usr/bin/python3 -c "import numpy" ;;
    python3-scipy) /usr/bin/python3 -c "import scipy" ;;
    python3-pandas) /usr/bin/python3 -c "import pandas" ;;
    python3-pil) /usr/bin/python3 -c "import PIL" ;;
    gcc-mingw-w64-x86-64-posix) command -v x86_64-w64-mingw32-gcc-posix ;;
    libz-mingw-w64-dev) test -f /usr/x86_64-w64-mingw32/include/zlib.h ;;
    wine64) test -x /usr/lib/wine/wine64 ;;
    wine64-tools) command -v winegcc-stable ;;
    dpkg-dev) command -v dpkg-source ;;
    musl-tools) command -v musl-gcc ;;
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
    libpng-dev zlib1g-dev libopenblas0 libzip-dev libjpeg-dev libsndfile1-dev libvkfft-dev \
    libjansson-dev gnuplot-nox ffmpeg
}

need_to_test() {
  need_to_build
  need lua-busted lua-luv lua-cqueues lua-dkjson oclgrind python3-numpy python3-scipy python3-pil \
    python3-pandas libopenblas64-0
}

# need_tool INSTALLER NAME WORD...: calls INSTALLER FOLDER WORD... to fill $tools/NAME, once.
need_tool() {
  local installer=$1 prefix=$tools/$2
  shift 2
  mkdir -p "$tools"
  (
    flock 9
    [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && exit
    say "installing $* in $prefix"
    rm -rf "$prefix"
    "$installer" "$prefix" "$@" >&2 || exit
    echo "$*" >"$prefix/.packages"
  ) 9>"$tools/install.lock"
}

install_conda() {
  command -v micromamba >/dev/null || die "micromamba is needed to install ${*:2} from conda-forge"
  micromamba create -q -y -p "$1" --override-channels -c conda-forge "${@:2}"
}

# own_apt STATE KIND RELEASE ARGUMENT...: an apt of its own, which believes that nothing is installed.
own_apt() {
  local state=$1
  local apt=(apt-get -qq -o "Dir::State=$state" -o "Dir::State::status=$state/status"
    -o "Dir::Cache=$state" -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
    -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
  need debian-archive-keyring
  mkdir -p "$state"/{lists,archives}/partial
  : >"$state/status"
  echo "$2 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "http://deb.debian.org/debian $3 main" >"$state/sources.list"
  "${apt[@]}" update && "${apt[@]}" "${@:4}"
}

# unpack_debian FOLDER RELEASE PACKAGE...: with all their dependencies.
unpack_debian() {
  local package
  own_apt "$1/apt" deb "$2" install -y --download-only --no-install-recommends "${@:3}" || return
  for package in "$1"/apt/archives/*.deb; do dpkg -x "$package" "$1" || return; done
  rm -rf "$1/apt"
}

# unpack_debian_sources FOLDER RELEASE PACKAGE...: each becomes FOLDER/PACKAGE-VERSION.
unpack_debian_sources() {
  mkdir -p "$1"
  (cd "$1" && quietly own_apt "$1/apt" deb-src "$2" source "${@:3}")
}

# need_conda NAME PACKAGE...: conda-forge's packages, in $tools/NAME.
need_conda() { need_tool install_conda "$@"; }

# need_debian NAME RELEASE PACKAGE...: the packages of another Debian release, in $tools/NAME.
need_debian() { need_tool unpack_debian "$@"; }

# Puts zig on PATH, after everything else that is there.
need_zig() {
  need_conda zig zig=0.13
  export PATH=$PATH:$tools/zig/bin ZIG_GLOBAL_CACHE_DIR=$tools/zig-cache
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
