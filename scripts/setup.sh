# shellcheck shell=bash
# Finds or installs what the other scripts need. Sourced from the project's root.

TOOLS="${XDG_CACHE_HOME:-$HOME/.cache}/clserve"

say() { echo "clserve: $*" >&2; }

fail() {
  say "$*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else has sudo && sudo ${IN_BACKGROUND:+-n} "$@"; fi
}

apt_ready() {
  has apt-get || return 1
  [ -n "${APT_UPDATED:-}" ] || as_root apt-get update -qq >&2 || return 1
  export APT_UPDATED=1
}

# Installs those of the Debian packages that are missing.
apt_install() {
  local package missing=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] && return
  say "installing with apt: ${missing[*]}"
  apt_ready && as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need COMMAND PACKAGE...
need() {
  local command=$1
  shift
  has "$command" || apt_install "$@" || fail "install $command by hand (Debian's packages: $*), and run this again"
}

find_jdk() {
  local home version
  for home in "${JAVA_HOME:-}" "$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")")" \
    /usr/lib/jvm/* "$HOME"/.sdkman/candidates/java/* "$TOOLS/jdk" "$TOOLS/jdk/lib/jvm"; do
    version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$home/release" 2>/dev/null) || continue
    if [ -x "$home/bin/javac" ] && [ "${version:-0}" -ge 25 ]; then
      export JAVA_HOME=$home
      return
    fi
  done
  return 1
}

install_jdk() {
  if apt_ready && apt-cache show openjdk-25-jdk-headless >/dev/null 2>&1; then
    apt_install openjdk-25-jdk-headless
  elif has micromamba; then
    say "installing OpenJDK 25 from conda-forge into $TOOLS/jdk"
    micromamba create -q -y -p "$TOOLS/jdk" -c conda-forge openjdk=25 >&2
  else
    need curl curl ca-certificates
    say "downloading Eclipse Temurin 25 into $TOOLS/jdk"
    mkdir -p "$TOOLS/jdk"
    curl -fsSL "https://api.adoptium.net/v3/binary/latest/25/ga/linux/$(uname -m | sed s/x86_64/x64/)/jdk/hotspot/normal/eclipse" |
      tar -xz --strip-components=1 -C "$TOOLS/jdk"
  fi
}

need_jdk() {
  [ "$(uname -s)" = Linux ] || fail "clserve runs on Linux only"
  find_jdk || { install_jdk && find_jdk; } || fail "install a JDK 25 by hand, set JAVA_HOME to it, and run this again"
}

need_pocl() {
  # PoCL links each kernel with ld.
  apt_install ocl-icd-libopencl1 pocl-opencl-icd binutils ||
    compgen -G '/etc/OpenCL/vendors/*pocl*.icd' >/dev/null ||
    fail "install an OpenCL loader and your GPU's OpenCL driver, or PoCL, by hand, and run this again"
}

need_opencl() {
  local libraries
  libraries=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p)
  [ -z "${OCL_ICD_FILENAMES:-}${OCL_ICD_VENDORS:-}" ] || return 0
  if compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null || [[ $libraries == *libnvidia-opencl.so.1* ]]; then
    [[ $libraries == *libOpenCL.so.1* ]] || apt_install ocl-icd-libopencl1 ||
      fail "install an OpenCL loader (libOpenCL.so.1) by hand, and run this again"
    # Containers get NVIDIA's library mounted, without the file that registers it.
    if [[ $libraries == *libnvidia-opencl.so.1* ]] && ! grep -qs nvidia /etc/OpenCL/vendors/*.icd; then
      export OCL_ICD_FILENAMES=libnvidia-opencl.so.1
    fi
  else
    say "no OpenCL driver is installed, so kernels will run on the CPU, with PoCL"
    need_pocl
  fi
}

# Only checking needs it, so this never asks for a password, and the server starts without it too.
want_oclgrind() {
  has oclgrind || { { [ "$(id -u)" = 0 ] || sudo -n true 2>/dev/null; } && apt_install oclgrind; } ||
    say 'Oclgrind is not installed, so "check": true will not work. Its Debian package is oclgrind.'
}

# unpack FOLDER PACKAGE...: Debian's packages into $TOOLS/FOLDER. Installing would start their services.
unpack() {
  local home="$TOOLS/$1" package
  shift
  mkdir -p "$home"
  for package; do
    [ ! -e "$home/.$package" ] || continue
    say "unpacking $package into $home"
    apt_ready && (cd "$home" && apt-get download -qq "$package" >&2 &&
      dpkg-deb -x "$package"_*.deb . && rm ./*.deb && touch ".$package") || return 1
  done
}

# Installs the shared libraries that these Debian packages need.
libraries_of() {
  local libraries
  apt_ready || return 1
  mapfile -t libraries < <(apt-cache depends "$@" | awk '$1 == "Depends:" && $2 ~ /^lib/ { print $2 }')
  apt_install "${libraries[@]}"
}

need_prometheus() {
  local package
  export PATH="$PATH:$TOOLS/prometheus/usr/bin"
  # Debian 12 has promtool inside prometheus; later ones have it apart.
  for package in prometheus promtool; do
    has "$package" || unpack prometheus "$package" || true
    has "$package" || fail "put prometheus and promtool on the PATH by hand, and run this again"
  done
}

need_haproxy() {
  export PATH="$PATH:$TOOLS/haproxy/usr/sbin:/usr/sbin"
  has haproxy || { libraries_of haproxy && unpack haproxy haproxy; } ||
    fail "put haproxy on the PATH by hand, and run this again"
}

maven() {
  need mvn maven
  # Maven's own libraries make JDK 25 warn.
  MAVEN_OPTS="${MAVEN_OPTS:-} --sun-misc-unsafe-memory-access=allow --enable-native-access=ALL-UNNAMED -XX:TieredStopAtLevel=1" \
    mvn -B -ntp "$@"
}

# Builds target/clserve.jar, unless it is newer than all that goes into it.
need_jar() {
  # scripts/test has built it, and servers are running from it.
  [ -z "${TEST_SERVER_OPTIONS:-}" ] || return 0
  if [ ! -f target/clserve.jar ] || [ -n "$(find pom.xml openapi.yaml examples src/main -newer target/clserve.jar -print -quit)" ]; then
    say "building target/clserve.jar"
    maven -q package -Dmaven.test.skip >&2
  fi
}

# Makes the ahead-of-time caches in target/aot, unless they are of this jar, JDK and place.
# Without them the server works too, so target/aot/options is then empty.
want_aot_caches() {
  local made_for
  made_for=$(realpath target && cat "$JAVA_HOME/release")
  [ ! target/aot/options -nt target/clserve.jar ] || [ "$(cat target/aot/made-for 2>/dev/null)" != "$made_for" ] || return 0
  say "training the JVM's ahead-of-time caches, which takes half a minute"
  if ! scripts/make-aot-caches "$JAVA_HOME/bin/java" target/clserve.jar target/aot; then
    say "that failed, so the server will start more slowly"
    : >target/aot/options
  fi
  echo "$made_for" >target/aot/made-for
}

# install_python FOLDER VERSION PACKAGE...: into $TOOLS/FOLDER. Without micromamba, the system's version.
install_python() {
  local home="$TOOLS/$1" version=$2
  shift 2
  [ "$(cat "$home/.packages" 2>/dev/null)" != "$*" ] || return 0
  say "installing into $home: $*"
  rm -rf "$home"
  if has micromamba; then
    micromamba create -q -y -p "$home" -c conda-forge "python=$version" "$@" >&2
  else
    apt_install python3-venv || true
    python3 -m venv "$home" && "$home/bin/pip" install -q "$@"
  fi || fail "install Python 3.10 or later with its venv module, or micromamba, and run this again"
  echo "$*" >"$home/.packages"
}

# Puts a Python with the libraries of the clients and checks, and its linters, first on the PATH.
need_python() {
  install_python python 3.12 numpy safetensors requests pillow pyyaml setuptools wheel pytest ruff mypy \
    types-requests types-pyyaml
  export PATH="$TOOLS/python/bin:$PATH"
}

# The oldest Python and NumPy that the package supports. Only micromamba can choose them.
want_oldest_python() {
  has micromamba || return 0
  install_python oldest-python 3.10 numpy=1.24 pyyaml pip setuptools
  export OLDEST_PYTHON=$TOOLS/oldest-python/bin/python
}

# Triton's client has a Python of its own, since it pins versions of its libraries.
need_triton() { install_python triton 3.12 tritonclient gevent geventhttpclient; }

# The oldest Java that the client library supports.
need_oldest_java() {
  local home
  for home in /usr/lib/jvm/*17* "$TOOLS/jdk-17/lib/jvm"; do
    [ ! -x "$home/bin/javac" ] || { export OLDEST_JAVA_HOME=$home && return; }
  done
  apt_install openjdk-17-jdk-headless ||
    { has micromamba && micromamba create -q -y -p "$TOOLS/jdk-17" -c conda-forge openjdk=17 >&2; } ||
    fail "install a JDK 17 under /usr/lib/jvm by hand, and run this again"
  need_oldest_java
}

# Puts the console's formatter, linter and type checker first on the PATH.
need_web_linters() {
  if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
    need npm npm
    say "installing the packages of package.json into node_modules"
    npm ci --silent --ignore-scripts >&2
  fi
  export PATH="$PWD/node_modules/.bin:$PATH"
}
