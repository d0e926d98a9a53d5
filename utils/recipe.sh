# Sourced by every recipe: numbered stages and the experiment's lock.

. "${BASH_SOURCE[0]%/*}/common.sh"

option stage=0 "first stage to run; the earlier ones are only checked" pattern '^-?[0-9]{1,9}$' "a whole number"
option stop_stage=100 "last stage to run" pattern '^-?[0-9]{1,9}$' "a whole number"

# Steps are looked for first in the folder of the recipe that the user started.
export IROSIS_RECIPE=${IROSIS_RECIPE:-${here-}}

# Set if the recipe that called this one is only checking the stage of that call. Then this one only checks, too.
_outer_check=${IROSIS_CHECKED_STAGE-}

# The values that the programs take, so that a recipe can refuse others before its first stage.
NORMS="none z t zt tz s as" SCORINGS="linear nox intx pointx ubmx frames" KERNELS="plain gumi kl l2 bhatt wbhatt"
SHARE=('^0?\.0*[1-9][0-9]*$|^[1-9][eE]-[1-9]$' "between 0 and 1 (5% is 0.05)")

# take_options NAME...: gives the recipe these options of egs/custom/run.sh. Call it before setting any default.
take_options() {
  local own=$option_names
  # The first call declares them all, and this then hides those that were not named.
  [ -n "${_help_train-}" ] || . "$IROSIS_ROOT/egs/custom/conf/options.sh"
  option_names="$own$* "
}

# require_options NAME...: fails if one of these options is empty.
require_options() {
  local name
  for name in "$@"; do [ -n "${!name}" ] || usage_error "--${name//_/-} is needed"; done
}

# refuse_options REASON NAME...: fails if one of these options was given.
refuse_options() {
  local name
  # shellcheck disable=SC2048
  for name in ${*:2}; do [ -z "${!name}" ] || usage_error "$1, so leave out --${name//_/-}"; done
}

# run_with_options SCRIPT [options] ARGUMENT...: passes on our values of egs/custom's options. Those given here win.
run_with_options() {
  local name words=()
  for name in $custom_options; do [ -z "${!name}" ] || words+=("--$name=${!name}"); done
  call become_script "$1" ${words[@]+"${words[@]}"} "${@:2}"
}

# continue_with SCRIPT [options] ARGUMENT...: run_with_options, for a script whose stage numbers follow ours.
continue_with() {
  [ "$stop_stage" -ge 0 ] || return 0
  export IROSIS_CHECKED_STAGE=$_outer_check
  run_with_options "$1" --stage "$stage" --stop-stage "$stop_stage" "${@:2}"
}

# keep_outside FOLDER INPUT_DIR...: fails if FOLDER, which need not exist yet, would lie inside one of the inputs.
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
  local source name seen=/
  tests=()
  for source in "$@"; do
    [ -d "$source" ] || die "there is no test directory $source"
    name=$(CDPATH='' cd -- "$source" && basename -- "$PWD")
    [[ $seen != */"$name"/* ]] || die "two test directories are named $name, and their results would collide; rename one"
    tests+=("$name") seen+=$name/
  done
}

# open_experiment DIR [INPUT_DIR...]: makes and locks it. Children inherit the lock, so it lasts as long as they do.
open_experiment() {
  local folder descriptor=$((${IROSIS_LOCK_DESCRIPTOR:-20} + 1))
  case $1 in
    [-\|\ ]*) die "programs would take the folder '$1' for an option, a command or another name; write './$1'" ;;
    *'{JOB}'*) die "{JOB} stands for a job's number, so it cannot be in the path $1; choose another folder" ;;
  esac
  keep_outside "$@"
  mkdir -p -- "$1" || die "cannot make the experiment folder $1"
  folder=$(CDPATH='' cd -P -- "$1" && pwd)
  export IROSIS_STAGE_TIMES=$folder/stage_times
  case ${IROSIS_LOCKED-} in *$'\n'"$folder"$'\n'*) return ;; esac # A recipe that called this one holds the lock.
  [ -w "$folder" ] || die "cannot write to the experiment folder $1"
  eval "exec $descriptor>>\"\$folder/.lock\""
  call irosis-lock --descriptor="$descriptor" --owner=$$ -- "$folder/.lock" || exit 1
  export IROSIS_LOCK_DESCRIPTOR=$descriptor IROSIS_LOCKED=${IROSIS_LOCKED-}$'\n'$folder$'\n'
}

# open_run: for the scripts of egs/custom. Checks the folders given, locks $work and $exp, and sets `tests`.
open_run() {
  expect_arguments 1+
  require_options enroll exp
  set -- ${train:+"$train"} ${cohort:+"$cohort"} "$enroll" "${arguments[@]}"
  [ -z "$trials" ] || [ -f "$trials" ] || die "there is no trial list $trials"
  name_tests "${arguments[@]}"
  keep_outside "$exp" "$@"
  open_experiment "${work:=$exp}" "$@"
  open_experiment "$exp"
  set_aside --system="$system"
}

# set_aside [--system=NAME]: moves another system's model and results, or else those that are out of date, out of the way.
set_aside() {
  [ ! -d "$exp/results" ] && [ ! -d "$exp/model" ] || call irosis-set-aside "$@" -- "$exp"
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

# folder_name FEATURES: prints the feature name in capitals, as a name that is safe for a folder.
folder_name() {
  printf %s "$1" | tr '[:lower:]' '[:upper:]' | tr -c 'A-Z0-9_+' _
}

# of_set PATTERN SET: prints the path with SET in place of its last {SET}.
of_set() {
  printf '%s\n' "${1%\{SET\}*}$2${1##*\{SET\}}"
}

# score_with MODEL DATA TABLE SKIPPED [STAGES]: runs egs/custom/score.sh, which explains the arguments. It first writes
# $exp/skipped and $exp/settings for the report, and afterwards moves aside any other results that are now out of date.
score_with() {
  local name stages=${5:-6 7 8 9} script=$here/score.sh
  [ -f "$script" ] || script=$IROSIS_ROOT/egs/custom/score.sh
  if [ "$stop_stage" -ge "${stages%% *}" ]; then
    for name in ${train:+train} ${cohort:+cohort} enroll; do cat -- "$(of_set "$4" "$name")"; done | awk '!seen[$1]++' >"$exp/skipped"
    for name in system backend vectors features mfcc_config speech_detector norm false_alarm gaussians ivector_dim train model \
      network cohort enroll trials backend_opts; do
      [ -z "${!name-}" ] || printf '%s %s\n' "${name//_/-}" "${!name}"
    done >"$exp/settings"
    custom_options="norm false_alarm trials text_scores skip_speakers channel speech_detector" continue_with "$script" --stages "$stages" \
      --overlap "${train:+$work/overlap/enroll/overlap}" --cohort-overlap "${cohort:+$work/overlap/cohort/overlap}" \
      -- "${@:1:4}" "$exp" "${tests[@]}"
  fi
  set_aside
}

# prepare_set SOURCE OUT [options of irosis-prepare-data]: results keep the documented ids, even where Kaldi wants others.
prepare_set() {
  call irosis-prepare-data --quiet --for-kaldi=false "${@:3}" -- "$1" "$2"
}

# run_local NAME ARGUMENT...: runs local/NAME.py.
run_local() {
  call irosis-run-script -- "$IROSIS_ROOT/local/$1.py" "${@:2}"
}
