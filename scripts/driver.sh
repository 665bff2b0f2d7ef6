# shellcheck shell=bash
# Builds the OpenCL driver. Sourced after setup.sh, and run from the project's root.

DRIVER=target/opencl

need_driver_tools() {
  local headers='#include <CL/cl_icd.h>\n#include <curl/curl.h>\n#include <jansson.h>\n'
  has cmake && has make && printf %b "$headers" | c++ -E -x c++ - >/dev/null 2>&1 && return
  set -- cmake make g++ opencl-c-headers libjansson-dev ocl-icd-libopencl1
  # Debian's three flavours of it exclude each other.
  has curl-config || set -- "$@" libcurl4-openssl-dev
  apt_install "$@" || fail "install these by hand (Debian's names), and run this again: $*"
}

# build_driver FOLDER CMAKE_OPTION...
build_driver() {
  say "building the OpenCL driver in $1"
  cmake -S clients/opencl -B "$@" >/dev/null && cmake --build "$1" >/dev/null
}

# Builds it in $DRIVER, unless that is from the same sources. Several commands may start at once,
# and the folder may have been copied from another machine.
need_driver() (
  local library=$PWD/$DRIVER/libclserve-opencl.so sources
  sources=$(LC_ALL=C && cat clients/opencl/CMakeLists.txt clients/opencl/src/* | sha256sum)
  mkdir -p "$DRIVER/vendors"
  exec 9>"$DRIVER/lock" && flock 9
  if [ ! -f "$library" ] || [ "$(cat "$DRIVER/sources" 2>/dev/null)" != "$sources" ]; then
    need_driver_tools
    # CMake's cache ties the folder to its path.
    rm -f "$DRIVER/CMakeCache.txt"
    build_driver "$DRIVER" || fail "the driver did not build"
    echo "$sources" >"$DRIVER/sources"
  fi
  grep -qsxF "$library" "$DRIVER/vendors/clserve.icd" || echo "$library" >"$DRIVER/vendors/clserve.icd"
)
