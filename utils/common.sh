# What recipes and steps share: strict mode, the options --nj and --cmd, and running a step.

set -euo pipefail
. "${BASH_SOURCE[0]%/*}/environment.sh"
. "$IROSIS_ROOT/utils/parse_options.sh"

COUNT=('^[1-9][0-9]{0,5}$' "a whole number from 1 to 999999")
option nj="$(OMP_NUM_THREADS='' nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)" "number of parallel jobs" pattern "${COUNT[@]}"
option cmd="${train_cmd:-run.sh}" "job launcher: run.sh, slurm.sh or one of Kaldi's, with its options" pattern '[^ ]' "a launcher"

# Jobs watch these processes, and stop when one has ended, even by kill -9.
export IROSIS_OWNERS="${IROSIS_OWNERS-} $$"

# call PROGRAM ARGUMENT...: runs it, and ends it with SIGTERM on Ctrl-C or SIGTERM. It runs in the background, where it
# cannot hold our traps back, and where Python does not see Ctrl-C, which early in its start would print a traceback.
call() {
  local child status=0
  "$@" <&0 &
  child=$!
  trap 'kill "$child" 2>/dev/null || :; wait "$child" || :; exit 130' INT
  trap 'kill "$child" 2>/dev/null || :; wait "$child" || :; exit 143' TERM
  wait "$child" || status=$?
  trap - INT TERM
  return "$status"
}

# become_script SCRIPT ARGUMENT...: replaces this process by the script, passing on --nj and --cmd. It is for `call`.
become_script() {
  trap - INT
  exec "$BASH" "$1" --nj "$nj" --cmd "$cmd" "${@:2}"
}

# run steps/NAME.sh [options] ARGUMENT...: runs the recipe's own copy of the step if it has one, else the installed one.
run() {
  local script=${IROSIS_RECIPE:-$IROSIS_ROOT}/$1
  [ -f "$script" ] || script=$IROSIS_ROOT/$1
  [ -f "$script" ] || die "there is no $1 in the recipe's folder or in $IROSIS_ROOT"
  call become_script "$script" "${@:2}"
}
