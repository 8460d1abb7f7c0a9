# shellcheck shell=bash
# Cross-builds for Windows, and runs the result under Wine. Source it after common.sh.
: "${root:?}" "${tools:?}"

# cross_install SOURCE PREFIX [CMAKE OPTION...]. Some projects declare C++, but build none of it.
cross_install() {
  local folder=$2/sources/build-${1##*/}
  quietly cmake -G Ninja -S "$1" -B "$folder" --toolchain "$root/scripts/cross/mingw.cmake" \
    -DCMAKE_INSTALL_PREFIX="$2" -DCMAKE_PREFIX_PATH="$2" -DCMAKE_CXX_COMPILER_FORCED=ON \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1 "${@:3}" &&
    quietly cmake --build "$folder" --target install
}

# Nobody packages OpenBLAS for MinGW here, so a library of that name passes calls to the host's.
bridge_openblas() {
  sed -n 's/^ROUTINE(\(.*\))$/\1/p' "$root/spec/wine/openblas.c" |
    while read -r name; do printf "@ varargs %s${name}_()\n" s d c z; done >"$1/sources/libopenblas.spec"
  (cd "$1/sources" && winegcc-stable -shared -O1 -o libopenblas.dll libopenblas.spec \
    "$root/spec/wine/openblas.c") && mv "$1/sources/libopenblas.dll.so" "$1/lib/libopenblas.dll"
}

# install_windows PREFIX SOURCE_PACKAGE...
install_windows() {
  local prefix=$1 sources=$1/sources mingw=/usr/x86_64-w64-mingw32/lib
  unpack_debian_sources "$sources" bookworm "${@:2}" || return
  unpack_debian_sources "$sources" trixie lua-luv || return
  mkdir -p "$prefix"/{bin,include,lib,lua}
  cp -r /usr/include/{CL,vkFFT.h} "$prefix/include"
  cp "$mingw"/{zlib1,libwinpthread-1}.dll "$prefix/bin"
  cp "$root"/scripts/lua55/{system,term}.lua "$prefix/lua"
  # Wine's loader has just the functions of OpenCL 1.2, and the linker takes it as it is.
  cp "/usr/lib/$(cc -print-multiarch)/wine/x86_64-windows/opencl.dll" "$prefix/lib/libOpenCL.dll.a"
  cross_install "$sources"/libpng1.6-* "$prefix" -DPNG_{SHARED,TESTS,EXECUTABLES}=OFF &&
    cross_install "$sources"/libuv1-* "$prefix" -DBUILD_TESTING=OFF &&
    cross_install "$sources"/libzip-* "$prefix" -DBUILD_{SHARED_LIBS,TOOLS,REGRESS,EXAMPLES,DOC}=OFF \
      -DENABLE_{WINDOWS_CRYPTO,GNUTLS,MBEDTLS,OPENSSL,BZIP2,LZMA}=OFF &&
    cross_install "$sources"/libjpeg-turbo-* "$prefix" -DENABLE_SHARED=OFF -DWITH_{SIMD,TURBOJPEG}=OFF &&
    cross_install "$root/scripts/cross" "$prefix" -DSOURCES="$sources" &&
    bridge_openblas "$prefix" &&
    rm -rf "$sources"
}

# install_windows_sound PREFIX SOURCE_PACKAGE...: libsndfile as a DLL, with its codecs inside.
install_windows_sound() {
  local prefix=$1 sources=$1/sources
  unpack_debian_sources "$sources" trixie "${@:2}" || return
  cross_install "$sources"/libogg-* "$prefix" -D{BUILD_TESTING,INSTALL_DOCS}=OFF &&
    cross_install "$sources"/libvorbis-* "$prefix" &&
    cross_install "$sources"/opus-* "$prefix" -DOPUS_DISABLE_INTRINSICS=ON \
      -DOPUS_{STACK_PROTECTOR,FORTIFY_SOURCE}=OFF &&
    cross_install "$sources"/flac-* "$prefix" -DBUILD_{CXXLIBS,PROGRAMS,EXAMPLES,TESTING,DOCS}=OFF \
      -D{INSTALL_MANPAGES,WITH_ASM,WITH_STACK_PROTECTOR,WITH_FORTIFY_SOURCE,ENABLE_MULTITHREADING}=OFF &&
    cross_install "$sources"/libsndfile-* "$prefix" -DBUILD_SHARED_LIBS=ON \
      -D{BUILD_PROGRAMS,BUILD_EXAMPLES,BUILD_TESTING,ENABLE_MPEG,ENABLE_CPACK}=OFF \
      -DCMAKE_C_FLAGS="-O1 -DFLAC__NO_DLL" &&
    rm -rf "$sources"
}

# install_windows_json PREFIX SOURCE_PACKAGE
install_windows_json() {
  unpack_debian_sources "$1/sources" bookworm "$2" &&
    cross_install "$1"/sources/jansson-* "$1" -DJANSSON_{BUILD_DOCS,EXAMPLES}=OFF -DJANSSON_WITHOUT_TESTS=ON &&
    rm -rf "$1/sources"
}

# Points the scripts at a build for Windows, and at a Lua that runs under Wine.
use_windows() {
  local prefix=$tools/windows
  need gcc-mingw-w64-x86-64-posix libz-mingw-w64-dev wine64 wine64-tools dpkg-dev
  need_tool install_windows windows lua5.4 libpng1.6 libzip libjpeg-turbo libuv1 lua-filesystem
  need_tool install_windows_sound windows-sound libogg libvorbis opus flac libsndfile
  need_tool install_windows_json windows-json jansson
  own_build --toolchain "$root/scripts/cross/mingw.cmake" \
    -DCMAKE_PREFIX_PATH="$prefix;$prefix-sound;$prefix-json" -DBUILD_TESTING=ON -DLUA="$prefix/bin/lua.exe"
  build "$1"
  export CLCORE_LUA=$root/scripts/cross/wine-lua CLCORE_WINDOWS=$prefix
  export LUA_CPATH="$CLCORE_BUILD/?.dll;$prefix/bin/?.dll"
  export LUA_PATH="$prefix/lua/?.lua;/usr/share/lua/5.4/?.lua;/usr/share/lua/5.4/?/init.lua;;"
  export WINEPREFIX=$tools/wine WINEDEBUG=${WINEDEBUG:--all} LANG=C.UTF-8
  export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
  # Wine's own processes would keep a spec's pipes open, so they are started first. They end five
  # seconds after the last Lua.
  mkdir -p "$WINEPREFIX"
  { /usr/lib/wine/wineserver64 -p5 || true; /usr/lib/wine/wine64 wineboot; } </dev/null >/dev/null 2>&1
}
