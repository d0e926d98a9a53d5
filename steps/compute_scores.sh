#!/usr/bin/env bash
# Score test recordings against the enrolled speakers, OUT/scores.npz, and for T-norm against the cohort, OUT/t_scores.npz.
# MODEL is a model folder, or a back end's file followed by its cohort's folder.
. "${IROSIS_ROOT:-$(dirname -- "$0")/..}/utils/step.sh"
option trials= "score only these pairs" path
option skipped= "list of the unusable recordings, which score 0" path
parse_arguments "model... speakers table_scp out" "$@"
cohort=${model[1]-} pseudo=$(if_present "$speakers/pseudo.ark")

name_model "${model[@]}"
begin_step "$out" --input "${model_files[@]}" "$speakers/speakers.ark" "$pseudo" "$table_scp" "$trials" "$skipped" \
  --output scores.npz t_scores.npz pseudo_scores.npz skipped
cp -- "${skipped:-/dev/null}" "$out/skipped"
run_job scores irosis-compute-scores ${trials:+--trials="$trials"} ${cohort:+--cohort="$cohort"} --skipped="$out/skipped" \
  --skipped-speakers="$speakers/skipped_speakers" --t-scores="$out/t_scores.npz" \
  ${pseudo:+--pseudo-models="ark:$pseudo" --pseudo-scores="$out/pseudo_scores.npz"} \
  "${model[0]}" "ark:$speakers/speakers.ark" "scp:$table_scp" "$out/scores.npz"
