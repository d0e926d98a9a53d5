# shellcheck shell=bash
# Sourced by every step: its done-stamp, its shards and its jobs.

# shellcheck source=utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

_step_name=${0##*/}
_step_name=${_step_name%.sh}

# begin_step DIR [--input FILE] [--audio DATA_DIR] [--option NAME=VALUE] [--output NAME]...
# Ends the step at once if DIR is up to date.
begin_step() {
  local words=() verdict
  _step_folder=$1
  shift
  while [ $# -ge 2 ]; do
    words+=("$1=$2")
    shift 2
  done
  [ $# -eq 0 ] || die "begin_step: $1 needs a value"
  verdict=$(irosis-stamp ${words[@]+"${words[@]}"} -- begin "$_step_name" "$_step_folder") || exit 1
  [ "$verdict" != fresh ] || exit 0
}

end_step() {
  irosis-stamp -- end "$_step_name" "$_step_folder"
}

# split_list LIST DIR: writes DIR/1 to DIR/n, which hold the list's lines in order, and prints n.
split_list() {
  local lines shards
  lines=$(LC_ALL=C awk '/[^ \t\r]/ { n++ } END { print n + 0 }' <"$1") || return 1
  shards=$((lines < 1 ? 1 : lines < nj ? lines : nj))
  mkdir -p -- "$2" && find "$2/" -type f -name '[0-9]*' -exec rm -- {} + && : >"$2/1" || return 1
  LC_ALL=C folder=$2 awk -v lines="$lines" -v shards="$shards" '/[^ \t\r]/ {
    file = ENVIRON["folder"] "/" (int(n++ * shards / lines) + 1)
    if (file != previous && previous != "") close(previous)
    print > (previous = file)
  }' <"$1" || return 1
  echo "$shards"
}

# run_jobs N NAME COMMAND...: {JOB} in the command stands for 1 to N.
run_jobs() {
  local shards=$1 name=$2
  shift 2
  _run_interruptibly irosis-run-jobs --cmd="$cmd" --nj="$nj" --shards="$shards" --name="$name" \
    --step="$_step_name" --folder="${_step_folder:?call begin_step first}" -- "$@"
}

# run_job NAME COMMAND...: one job, with all the threads.
run_job() {
  run_jobs 1 "$@"
}

# join_shards N PATTERN FILE: concatenates the shards' files in job order.
join_shards() {
  local shard partial
  partial=$(dirname -- "$3")/.${3##*/}.$$.partial
  for ((shard = 1; shard <= $1; shard++)); do
    cat -- "${2//\{JOB\}/$shard}" || return 1
  done >"$partial"
  mv -f -- "$partial" "$3"
}

# transform_table PROGRAM MODEL SCP DIR NAME: the whole of a step that writes DIR/NAME.scp, entry by entry.
transform_table() {
  local shards
  begin_step "$4" --input "$2" --input "$3" --output "$5.scp"
  shards=$(split_list "$3" "$4/split")
  run_jobs "$shards" "$5" "$1" "$2" "scp:$4/split/{JOB}" "ark,scp:$4/$5.{JOB}.ark,$4/$5.{JOB}.scp"
  join_shards "$shards" "$4/$5.{JOB}.scp" "$4/$5.scp"
  end_step
}

# if_present FILE: prints the name of a list that a data directory may lack, if it has it.
if_present() {
  [ ! -f "$1" ] || printf '%s\n' "$1"
}

# name_audio DATA [LISTS]: sets the array `audio` to the words that give a program the recordings, cut by any segments
# and on the step's $channel. LISTS is a folder with a part of DATA's lists.
name_audio() {
  audio=(${channel:+--channel="$channel"} "scp:${2:-$1}/wav.scp")
  [ ! -f "$1/segments" ] || audio=(--segments="${2:-$1}/segments" "${audio[@]}")
}

# has_labels TRIALS: false for a trial list without labels, and for an empty name.
has_labels() {
  [ -n "$1" ] && grep -Eqi '[[:space:]](non)?target[[:space:]]*$' <"$1"
}
