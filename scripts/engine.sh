# shellcheck shell=bash
# A Docker engine of the tests' own, for a machine that runs none. Sourced after setup.sh.

# Starts it with all its files in the folder $1, and points DOCKER_HOST at it. It has no network of
# its own, and its mounts and processes end with it.
start_engine() {
  local home=$1 packages=(docker.io containerd runc) attempt
  [ "$(id -u)" = 0 ] && unshare --mount --pid --fork true || return 1
  apt_install mmdebstrap && libraries_of "${packages[@]}" && unpack docker "${packages[@]}" || return 1
  export PATH="$TOOLS/docker/usr/bin:$TOOLS/docker/usr/sbin:$PATH"
  export DOCKER_HOST="unix://$home/docker.sock" DOCKER_CONFIG="$home/client"
  # It would write its key to /etc/docker.
  echo "{\"deprecated-key-path\": \"$home/key.json\"}" >"$home/daemon.json"
  # containerd has fixed paths under /run and /opt.
  # shellcheck disable=SC2016
  unshare --mount --pid --mount-proc --kill-child sh -c '
    cp /etc/resolv.conf "$0" && mount -t tmpfs tmpfs /run && mount -t tmpfs tmpfs /opt || exit
    [ -e /etc/resolv.conf ] || install -D "$0/resolv.conf" "$(readlink -m /etc/resolv.conf)"
    "$@"' "$home" \
    dockerd --host "$DOCKER_HOST" --config-file "$home/daemon.json" --data-root "$home/data" \
    --bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false \
    >"$home/engine.log" 2>&1 &
  ENGINE=$!
  for ((attempt = 0; attempt < 300; attempt++)); do
    docker version >/dev/null 2>&1 && return
    kill -0 "$ENGINE" 2>/dev/null || break
    sleep 0.2
  done
  tail -n 5 "$home/engine.log" >&2
  return 1
}

stop_engine() {
  [ -n "${ENGINE:-}" ] || return 0
  docker ps -aq | xargs -r docker rm -f >/dev/null
  kill -KILL "$ENGINE"
  wait "$ENGINE"
} 2>/dev/null

# Makes stand-ins for the Dockerfile's base images, so that no image registry is needed: Debian from
# its packages, and the same with this machine's JDK and Maven. $1 is a folder to work in.
make_base_images() {
  local root=$1/root.tar maven_home
  maven_home=$(dirname "$(dirname "$(readlink -f "$(command -v mvn)")")")
  mmdebstrap --quiet --variant=apt --dpkgopt=force-unsafe-io bookworm "$root"
  docker import "$root" clserve-test-runtime >/dev/null
  tar -rhf "$root" -C "$JAVA_HOME" --transform 's,^\.,./opt/jdk,' --exclude src.zip .
  tar -rhf "$root" -C "$maven_home" --transform 's,^\.,./opt/maven,' .
  docker import --change 'ENV JAVA_HOME=/opt/jdk PATH=/opt/jdk/bin:/opt/maven/bin:/usr/bin' \
    "$root" clserve-test-build >/dev/null
}
