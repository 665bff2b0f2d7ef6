# shellcheck shell=bash
# What scripts/test and scripts/test-deployment share. Sourced after setup.sh.

SERVER_OPTIONS="$PWD/target/test-server/options"

# Compiles the tests, builds the jar, and writes $SERVER_OPTIONS: JVM options that start the jar from
# ahead-of-time caches. That halves the processor time of each of the tests' many starts.
build_for_tests() {
  maven verify -DskipTests
  scripts/make-aot-caches "$JAVA_HOME/bin/java" target/clserve.jar "${SERVER_OPTIONS%/*}" 0
  printf '"%s"\n' -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=1 \
    -XX:-AOTReplayTraining -cp "$PWD/target/clserve.jar" >>"$SERVER_OPTIONS"
}

# Runs a command while no other runs through this function. All containers together get the processor
# time of one thread, so beside the Java tests' many threads a server in one takes minutes to start.
exclusively() (
  exec 9>target/exclusive.lock
  flock 9
  "$@" 9>&-
)

# Runs the tests that build_for_tests compiled. Arguments go to Maven.
java_tests() { maven surefire:test -Dserver.options="$SERVER_OPTIONS" "$@"; }
