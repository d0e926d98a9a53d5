# shellcheck shell=bash
# Sourced by every recipe: numbered stages and the experiment's lock.

# shellcheck source=utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

stage=0
stop_stage=100
declare_option stage "first stage to run; the earlier ones are only checked" '^-?[0-9]{1,9}$' "a whole number"
declare_option stop_stage "last stage to run" '^-?[0-9]{1,9}$' "a whole number"

# A recipe that is called from a stage under check is only checked, too.
_outer_check=${IROSIS_CHECKED_STAGE-}

# The programs' choices, so that a recipe can refuse another before its first stage.
# shellcheck disable=SC2034
NORMS="none z t zt tz s as" SCORINGS="linear nox intx pointx ubmx frames" KERNELS="plain gumi kl l2 bhatt wbhatt"

# is_among WORD WORDS
is_among() {
  [[ " $2 " == *" ${1// /_} "* ]]
}

# keep_outside FOLDER INPUT_DIR...: call it before anything is written.
keep_outside() {
  local folder=$1 source
  shift
  until [ -d "$folder" ]; do folder=$(dirname -- "$folder"); done
  for source in "$@"; do
    [ -d "$source" ] || die "there is no directory $source"
    case $(CDPATH='' cd -P -- "$folder" && pwd)/ in
      "$(CDPATH='' cd -P -- "$source" && pwd)"/*)
        die "the experiment would lie inside $source, which is never written to; choose another --exp"
        ;;
    esac
  done
}

# name_tests DIR...: sets the array `tests` to the directories' names.
name_tests() {
  local source name other
  tests=()
  for source in "$@"; do
    [ -d "$source" ] || die "there is no test directory $source"
    name=$(CDPATH='' cd -- "$source" && basename -- "$PWD")
    for other in ${tests[@]+"${tests[@]}"}; do
      [ "$other" != "$name" ] || die "two test directories are named $name, and their results would collide; rename one"
    done
    tests+=("$name")
  done
}

# open_experiment DIR: the lock is on a descriptor that every child inherits, so it lasts just as long as they do.
open_experiment() {
  local folder descriptor=$((${IROSIS_LOCK_DESCRIPTOR:-20} + 1))
  case $1 in
    [-\|\ ]*) die "programs would take the folder '$1' for an option, a command or another name; write './$1'" ;;
    *'{JOB}'*) die "{JOB} stands for a job's number, so it cannot be in the path $1; choose another folder" ;;
  esac
  mkdir -p -- "$1" || die "cannot make the experiment folder $1"
  folder=$(CDPATH='' cd -P -- "$1" && pwd)
  export IROSIS_STAGE_TIMES=$folder/stage_times
  case ${IROSIS_LOCKED-} in *$'\n'"$folder"$'\n'*) return ;; esac
  [ -w "$folder" ] || die "cannot write to the experiment folder $1"
  eval "exec $descriptor>>\"\$folder/.lock\""
  irosis-lock --descriptor="$descriptor" --owner=$$ -- "$folder/.lock" || exit 1
  export IROSIS_LOCK_DESCRIPTOR=$descriptor IROSIS_LOCKED=${IROSIS_LOCKED-}$'\n'$folder$'\n'
}

# in_stage NUMBER TITLE: false after --stop-stage. Before --stage it is true, but steps only check that they are fresh.
in_stage() {
  [ "$stage" -le "$stop_stage" ] || usage_error "--stage $stage is after --stop-stage $stop_stage"
  export IROSIS_CHECKED_STAGE=$_outer_check IROSIS_STAGE=
  [ "$1" -le "$stop_stage" ] || return 1
  if [ "$1" -lt "$stage" ]; then IROSIS_CHECKED_STAGE=${_outer_check:-$1}; fi
  IROSIS_STAGE=$1$'\t'$2$'\t'${EPOCHREALTIME:-$(date +%s)}
  printf 'Stage %s: %s%s\n' "$1" "$2" "${IROSIS_CHECKED_STAGE:+ (checking only)}" >&2
}

# record_settings EXP NAME...: those of these options that are set, for the report.
record_settings() {
  local name
  for name in "${@:2}"; do
    [ -z "${!name}" ] || printf '%s %s\n' "${name//_/-}" "${!name}"
  done >"$1/settings"
}

# record_skipped EXP FOLDER...: the folders' lists of unusable recordings as one, for the report.
record_skipped() {
  local folder
  for folder in "${@:2}"; do cat -- "$folder/skipped"; done | awk '!seen[$1]++' >"$1/skipped"
}

# run_local NAME ARGUMENT...: runs local/NAME.py.
run_local() {
  irosis-run-script -- "$IROSIS_ROOT/local/$1.py" "${@:2}"
}
