#!/usr/bin/env bash
# The default system: a ResNet, by default the ready one, with a calibrated back end trained on augmented speech.
# The options are in conf/options.sh.
# Usage: neural.sh --train DIR --enroll DIR --exp DIR [options] TEST_DIR...
here=$(cd "$(dirname -- "$0")" && pwd)
. "$here/path.sh"
. "$here/cmd.sh"
. "$IROSIS_ROOT/utils/recipe.sh"
. "$here/conf/options.sh"
norm=gallery
choices system default
choices norm "gallery none"
parse_options "$@"
require_options train
refuse_options "the default system has its own features and back end" "$published_options"
[ "$speech_detector" != false ] || usage_error "the default system always uses the speech detector"
system=default features=WIDEBANK80
open_run # Sets `tests` to the test directories' names.

data=$work/data
dir=$work/$features
frontend=$dir/frontend/final.npz embedder=$dir/embedder/final.npz own_network=
[ -z "$network_opts" ] || train_network=true
[ "$train_network" != true ] || own_network=$dir/network/final.npz

if in_stage 0 "Data"; then
  run steps/prepare_data.sh --train "$train" "$work" "$enroll" "${arguments[@]}"
fi

# An example is a stretch of speech with noise, a room or a telephone added. Some speakers are held out for stage 4.
if in_stage 1 "Voice activity and augmented features"; then
  run steps/train_frontend.sh --features "$features" --sample-rate "$sample_rate" --channel "$channel" \
    --vad-margin "$vad_margin" "$data/train" "$dir/frontend"
  run steps/compute_vad.sh --channel "$channel" --max-skipped "$max_skipped" --vad-margin "$vad_margin" --speech-detector true \
    "$data/train" "$dir/embeddings/train"
  run steps/plan_examples.sh --examples "$examples" "$data/train" "$dir/embeddings/train/vad.scp" "$dir/plan"
  run steps/augment_feats.sh --channel "$channel" --noises "$noises" --rooms "$rooms" \
    "$frontend" "$dir/plan/examples" "$data/train" "$dir/augmented"
fi

if [ "$train_network" = true ] && in_stage 2 "Network"; then
  run steps/train_network.sh --opts "$network_opts" "$dir/plan/examples" "$dir/augmented/feats.scp" "$dir/network"
fi

if in_stage 3 "Channel compensation and cohort"; then
  run steps/train_embedder.sh --network "$own_network" "$dir/plan/examples" "$dir/augmented/feats.scp" "$dir/embedder"
fi

if in_stage 4 "Calibration"; then
  run steps/calibrate.sh --channel "$channel" --noises "$noises" --rooms "$rooms" \
    "$frontend" "$dir/embedder" "$data/train" "$dir/plan/held_out" "$dir/backend"
  run steps/pack_model.sh --system default --norm "$norm" --extractor "$embedder" \
    "$frontend" "$dir/backend/final.npz" "$exp/model"
fi

if in_stage 5 "Embeddings"; then
  run steps/extract_embeddings.sh --channel "$channel" --enrolment true \
    "$frontend" "$embedder" "$data/enroll" "$dir/embeddings/enroll"
  for set in "${tests[@]/#/test/}"; do
    run steps/extract_embeddings.sh --channel "$channel" "$frontend" "$embedder" "$data/$set" "$dir/embeddings/$set"
  done
fi

# Stages 6 to 9: enrolment, scoring, score normalisation, decisions, metrics and the report.
score_with "$exp/model" "$data" "$dir/embeddings/{SET}/embeddings.scp" "$dir/embeddings/{SET}/skipped"
