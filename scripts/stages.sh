# shellcheck shell=bash
# Times the stages of scripts/test, and runs two at once. Sourced after setup.sh.

mkdir -p target
: >target/stage-times

# stage NAME COMMAND...
stage() {
  local start=$SECONDS
  say "$1"
  "${@:2}"
  printf '%5d s  %s, from %d s\n' $((SECONDS - start)) "$1" "$start" >>target/stage-times
}

# meanwhile COMMAND...: starts it in the background, where sudo asks for no password. One at a time.
meanwhile() {
  # In a process group of its own, so that all of it can be stopped.
  set -m
  IN_BACKGROUND=1 "$@" </dev/null >target/meanwhile.log 2>&1 &
  BACKGROUND=$!
  set +m
}

# Waits for that command, prints its output, and fails if it failed.
await_background() {
  local status=0
  wait "$BACKGROUND" || status=$?
  BACKGROUND=
  cat target/meanwhile.log
  return $status
}

end_stages() {
  if [ -n "${BACKGROUND:-}" ] && kill -- "-$BACKGROUND" 2>/dev/null; then wait "$BACKGROUND" || true; fi
  cat target/stage-times
  printf '%5d s  in all\n' $SECONDS
}
trap end_stages EXIT
