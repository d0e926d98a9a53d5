#!/usr/bin/env bash
# Normalise raw scores in several ways and measure each, in one job: OUT/<norm>/scores.npz and metrics.json.
# MODEL is a model folder, or just a cohort's.
. "${IROSIS_ROOT:-$(dirname -- "$0")/..}/utils/step.sh"
option norms=none "any of none, z, t, zt, tz, s, as and gallery, separated by spaces"
option false_alarm= "also make decisions, which give a name to this share of strangers' recordings"
option trials= "the trial list; its labels, if it has them, serve in place of DATA/utt2spk" path
parse_arguments "model speakers raw data out" "$@"

truth=$data/utt2spk by_speaker=true
if has_labels "$trials"; then truth=$trials by_speaker=false; fi
[ -f "$truth" ] || die "$data has no labels, so systems cannot be compared on it; give it utt2spk, or give labelled --trials"
read -r -a names <<<"$norms"
name_model "$model"
begin_step "$out" --input "${model_files[@]}" "$truth" "$speakers/"{speakers.ark,z_scores.npz,overlap} \
  "$raw/"{scores.npz,t_scores.npz,pseudo_scores.npz,skipped} --output "${names[@]}"
run_job evaluate irosis-evaluate-norms --norms="$(IFS=, && echo "${names[*]}")" --utt2spk="$by_speaker" \
  ${false_alarm:+--false-alarm="$false_alarm"} -- "$model" "$speakers" "$raw" "$truth" "$out"
