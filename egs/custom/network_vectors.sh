#!/usr/bin/env bash
# A network's plain embeddings, with a vector back end, a cohort and a calibration trained on the background.
# The options are in conf/options.sh.
# Usage: network_vectors.sh --network FILE --train DIR --enroll DIR --exp DIR [options] TEST_DIR...
here=$(cd "$(dirname -- "$0")" && pwd)
. "$here/path.sh"
. "$here/cmd.sh"
. "$IROSIS_ROOT/utils/recipe.sh"
. "$here/conf/options.sh"
backend=cosine norm=as
choices backend "cosine plda pairwise"
parse_options "$@"
require_options train network
refuse_options "--network is the extractor" system features mfcc_config cohort gaussians ivector_dim sample_rate scoring \
  kernel "$neural_options" ubm_opts full_ubm_opts v_opts u_opts d_opts extractor_opts
extractor=$network
if [[ $network == *.onnx || ! -f $network ]]; then # A network's model holds it in its fastest form.
  extractor=$(irosis-describe-model --fields=folder -- "$network")/network.onnx
fi
system=network
open_run # Sets `tests` to the test directories' names.

data=$work/data dir=$work/network_vectors
embeddings=$dir/train/embeddings.scp
listening=(--channel "$channel" --speech-detector "${speech_detector:-true}")

if in_stage 0 "Data"; then
  run steps/prepare_data.sh --train "$train" --repeated true "$work" "$enroll" "${arguments[@]}"
  run steps/hold_out.sh "$data/train" "$work/split"
fi

if in_stage 4 "Embeddings"; then
  run steps/extract_embeddings.sh "${listening[@]}" --max-skipped "$max_skipped" "$extractor" "$data/train" "$dir/train"
  run steps/extract_embeddings.sh "${listening[@]}" --enrolment true "$extractor" "$data/enroll" "$dir/enroll"
  for set in "${tests[@]/#/test/}"; do
    run steps/extract_embeddings.sh "${listening[@]}" "$extractor" "$data/$set" "$dir/$set"
  done
fi

if in_stage 5 "Back end, cohort and calibration"; then
  run steps/train_backend.sh --opts "$backend_opts" "$backend" "$work/split/kept" "$embeddings" "$exp/backend"
  run steps/make_cohort.sh --opts "$cohort_opts" "$exp/backend/final.npz" "$work/split/kept" "$embeddings" "$exp/cohort"
  run steps/train_calibrator.sh "$exp/backend/final.npz" "$exp/cohort" "$work/split/held_out" "$embeddings" "$exp/calibrator"
  run steps/pack_model.sh --system "$system" --norm "$norm" --extractor "$extractor" --cohort "$exp/cohort" \
    --calibrator "$exp/calibrator/final.npz" "$exp/backend/final.npz" "$exp/model"
fi

# Stages 6 to 9: enrolment, scoring, score normalisation, decisions, metrics and the report.
score_with "$exp/model" "$data" "$dir/{SET}/embeddings.scp" "$dir/{SET}/skipped"
