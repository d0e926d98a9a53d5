# shellcheck shell=bash
# Sourced after step.sh by the steps that wrap one program: its further options, and two ways of sharding it.

opts=
em_jobs=1
declare_option opts "further options for the program, separated by spaces"
declare_option em_jobs "if above 1, EM steps are split over this many jobs" '^[1-9][0-9]{0,5}$' "a whole number"

# begin_program_step DIR ...: begin_step that also covers $opts and the files that it names. Sets the array `options`.
begin_program_step() {
  local word files=()
  read -r -a options <<<"$opts"
  for word in ${options[@]+"${options[@]}"}; do
    [ ! -f "${word#*=}" ] || files+=(--input "${word#*=}")
  done
  begin_step "$@" --option "opts=$opts" ${files[@]+"${files[@]}"}
}

# run_program NAME PROGRAM ARGUMENT...: one job, in which $opts overrides the step's own options.
run_program() {
  run_job "$@" ${options[@]+"${options[@]}"}
}

# run_em DIR PROGRAM ARGUMENT...: trains DIR/final.npz, in one job or by accumulating, summing and updating.
run_em() {
  local dir=$1 left job parts=()
  shift
  if [ "$em_jobs" -eq 1 ]; then
    run_program train "$@" "$dir/final.npz"
    return
  fi
  set -- "$@" ${options[@]+"${options[@]}"}
  for ((job = 1; job <= em_jobs; job++)); do parts+=("$dir/em/sums.$job.npz"); done
  left=$("$@" --show-iterations "$dir/final.npz" 2>/dev/null) || run_job start "$@" --iterations=0 "$dir/final.npz"
  run_job start "$@" --iterations=0 "$dir/em/$left.npz"
  for (( ; left > 0; left--)); do
    run_jobs "$em_jobs" "accumulate$left" "$@" --start="$dir/em/$left.npz" --iterations="$left" \
      --shard="{JOB}/$em_jobs" "$dir/em/sums.{JOB}.npz"
    run_job "sum$left" irosis-sum-accs "$dir/em/sums.npz" "${parts[@]}"
    run_job "update$left" "$@" --start="$dir/em/$left.npz" --sums="$dir/em/sums.npz" "$dir/em/$((left - 1)).npz"
  done
  cp -- "$dir/em/0.npz" "$dir/em/final.npz"
  mv -f -- "$dir/em/final.npz" "$dir/final.npz"
  rm -rf -- "$dir/em"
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
