# shellcheck shell=bash
# Sourced by step.sh and recipe.sh: strict mode, the options nj and cmd, and calling a step.

set -euo pipefail
# shellcheck source=utils/environment.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/environment.sh"
# shellcheck source=utils/parse_options.sh
. "$IROSIS_ROOT/utils/parse_options.sh"

nj=$(OMP_NUM_THREADS='' nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
cmd=${train_cmd:-run.sh}
declare_option nj "number of parallel jobs" '^[1-9][0-9]{0,5}$' "a whole number from 1 to 999999"
declare_option cmd "job launcher: run.sh, slurm.sh or one of Kaldi's, with its options" '[^ ]' "a launcher"

# Jobs stop when any of these processes has gone, even by kill -9.
export IROSIS_OWNERS="${IROSIS_OWNERS-} $$"

# Runs a command; on Ctrl-C or SIGTERM, stops it and waits for it. Bash would hold a trap back during a foreground command.
_run_interruptibly() {
  local child status=0
  (trap - INT && exec "$@") <&0 &
  child=$!
  trap 'kill "$child" 2>/dev/null || :; wait "$child" || :; exit 130' INT
  trap 'kill "$child" 2>/dev/null || :; wait "$child" || :; exit 143' TERM
  wait "$child" || status=$?
  trap - INT TERM
  return "$status"
}

# quietly PROGRAM ARGUMENT...: its warnings and errors show, but not its closing count.
quietly() {
  local messages status=0
  { messages=$("$@" 2>&1 >&3) || status=$?; } 3>&1
  if [ "$status" -eq 0 ]; then sed '$d'; else cat; fi <<<"$messages" >&2
  return "$status"
}

# step NAME [options] ARGUMENT...
step() {
  local script=$IROSIS_ROOT/steps/$1.sh
  [ -f "$script" ] || die "there is no step $script"
  shift
  _run_interruptibly "$BASH" "$script" --nj "$nj" --cmd "$cmd" "$@"
}
