#!/usr/bin/env bash
# Give a network its channel compensation, OUT/final.npz, and make its back end, OUT/uncalibrated.npz.
. "${IROSIS_ROOT:-$(dirname -- "$0")/..}/utils/step.sh"
option network= "from steps/train_network.sh; by default the ready model's" path
parse_arguments "examples feats_scp out" "$@"

begin_step "$out" --input "$examples" "$feats_scp" "$network" --output final.npz uncalibrated.npz
run_job train irosis-train-embedder "$examples" "scp:$feats_scp" "$out/final.npz" "$out/uncalibrated.npz" \
  ${network:+"$network"}
