#!/usr/bin/env bash
# Enrol speakers, OUT/speakers.ark, and score them on the cohort's impostor recordings for Z-norm, OUT/z_scores.npz.
# MODEL is a model folder, or a back end's file followed by its cohort's folder.
. "${IROSIS_ROOT:-$(dirname -- "$0")/..}/utils/step.sh"
option overlap= "list of the speakers who are also in the background" path
option cohort_overlap= "likewise in the cohort, if that was drawn from other speech" path
option skip_speakers=false "list speakers with no usable recording in OUT/skipped_speakers, instead of failing"
option pseudo= "the .scp of steps/extract_pseudo_impostors.sh; a model of each speaker's goes in OUT/pseudo.ark" path
parse_arguments "model... data table_scp out" "$@"
cohort=${model[1]-}

name_model "${model[@]}"
begin_step "$out" --input "${model_files[@]}" "$data/utt2spk" "$table_scp" "$overlap" "$cohort_overlap" "$pseudo" \
  --output speakers.ark z_scores.npz overlap skipped_speakers utt2spk recordings.scp pseudo{.scp,.ark,_z_scores.npz,_means.npz}
cp -- "${cohort_overlap:-${overlap:-/dev/null}}" "$out/overlap"
cp -- "$data/utt2spk" "$out/utt2spk"
cp -- "$table_scp" "$out/recordings.scp"
rm -f -- "$out/pseudo.ark" "$out/pseudo_means.npz"
[ -z "$pseudo" ] || cp -- "$pseudo" "$out/pseudo.scp"
: >"$out/skipped_speakers"
$skip_speakers || skip_speakers=
run_job enroll irosis-enroll-speakers ${overlap:+--overlap="$overlap"} --cohort-overlap="$out/overlap" ${cohort:+--cohort="$cohort"} \
  ${skip_speakers:+--skipped-speakers="$out/skipped_speakers"} --z-scores="$out/z_scores.npz" \
  ${pseudo:+--pseudo-impostors="scp:$pseudo" --pseudo-models="ark:$out/pseudo.ark"} \
  ${pseudo:+--pseudo-z-scores="$out/pseudo_z_scores.npz" --pseudo-means="$out/pseudo_means.npz"} \
  "${model[0]}" "scp:$table_scp" "$data/utt2spk" "ark:$out/speakers.ark"
