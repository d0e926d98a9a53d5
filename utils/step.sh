# Sourced by every step. docs/steps.md shows how these functions are used.

. "${BASH_SOURCE[0]%/*}/common.sh"

# begin_step DIR [--input FILE...] [--audio DATA_DIR...] [--option NAME=VALUE...] [--output NAME...]
# Ends the step at once if DIR is up to date with these, with the step's options and with its script. Otherwise
# irosis-stamp runs the script again from the top, where this call returns, and stamps DIR if the script succeeds.
begin_step() {
  local _word _kind=--input _words=(--input="$0") _again=()
  _step=${0##*/} && _step=${_step%.sh} _folder=$1
  [ "${IROSIS_STEP_PARENT-}" != "$PPID" ] || return 0
  for _word in "${@:2}"; do
    case $_word in --input | --audio | --option | --output) _kind=$_word ;; ?*) _words+=("$_kind=$_word") ;; esac
  done
  for _word in $option_names; do # The stamp has every option that can change the result; of a path, only whether it is given.
    _again+=("--$_word=${!_word}")
    if is_among "$_word" "$path_options"; then _kind=${!_word:+given}; else _kind=${!_word}; fi
    is_among "$_word" "nj cmd em_jobs" || _words+=("--option=${_word//_/-}=$_kind")
  done
  trap '' INT # Until Python has started; see `call`.
  exec irosis-stamp "${_words[@]}" -- run "$_step" "$_folder" "$BASH" "$0" "${_again[@]}" -- ${arguments[@]+"${arguments[@]}"}
}

# run_jobs NAME [options of irosis-run-jobs] -- COMMAND...: runs COMMAND through $cmd; {JOB} stands for the job's number.
# To save starting Python again, the waiting irosis-stamp does it, in our directory and environment.
# runner/steps.py describes the request. A subshell may run beside others, so it starts its own Python instead.
run_jobs() {
  local _name _status
  set -- --step="${_step:?call begin_step first}" --folder="$_folder" --cmd="$cmd" --nj="$nj" --name="$1" "${@:2}"
  if [ "$BASH_SUBSHELL" -gt 0 ]; then irosis-run-jobs "$@" && return || return; fi
  {
    printf '%s\0' "$PWD" "$#" "$@"
    for _name in $(compgen -e); do printf '%s=%s\0' "$_name" "${!_name-}"; done
    printf '\0'
  } >&"$IROSIS_STEP_REQUESTS"
  read -r -u "$IROSIS_STEP_REPLIES" _status && return "$_status"
}

# run_job NAME COMMAND...: runs one job, with all the threads.
run_job() {
  run_jobs "$1" -- "${@:2}"
}

# run_program NAME PROGRAM ARGUMENT...: run_job, with the words of the step's $opts added to the command.
run_program() {
  local words
  read -r -a words <<<"${opts-}"
  run_job "$@" ${words[@]+"${words[@]}"}
}

# if_present FILE: prints the file's name if it exists; for lists that a data directory may lack.
if_present() {
  [ ! -f "$1" ] || printf '%s\n' "$1"
}

# name_audio DATA [LISTS]: sets the array `audio` to the words that give a program DATA's recordings, cut by any
# segments and on the step's $channel. LISTS is a folder that holds one job's part of DATA.
name_audio() {
  local permissive=
  [ ! -f "$1/permissive" ] || permissive=,p # A background, whose unreadable recordings are skipped.
  audio=(${channel:+--channel="$channel"} "scp$permissive:${2:-$1}/wav.scp")
  [ ! -f "$1/segments" ] || audio=(--segments="${2:-$1}/segments" "${audio[@]}")
}

# has_labels TRIALS: true if the trial list says target or nontarget.
has_labels() {
  [ -n "$1" ] && grep -Eqi '[[:space:]](non)?target[[:space:]]*$' <"$1"
}

# name_model MODEL [COHORT]: sets the array `model_files` to the parts that score, of a model folder or of a back end's
# file and a cohort's folder. The manifest is left out, so that another --norm does not repeat the scoring.
name_model() {
  [ $# -le 2 ] || usage_error "too many arguments"
  model_files=("$@")
  [ ! -f "$1/manifest.json" ] || model_files=("$1/"{backend.npz,cohort,calibrator.npz})
}
