# shellcheck shell=bash
# Sourced after step.sh by the steps that train by EM, in one job or in many.

# shellcheck source=utils/programs.sh
. "$IROSIS_ROOT/utils/programs.sh"

em_jobs=1
declare_option em_jobs "if above 1, EM steps are split over this many jobs" '^[1-9][0-9]{0,5}$' "a whole number"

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
