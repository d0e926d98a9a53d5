#!/usr/bin/env bash
# Train the default system's network, OUT/final.npz. It needs PyTorch, and goes on from its checkpoint after a stop.
. "${IROSIS_ROOT:-$(dirname -- "$0")/..}/utils/step.sh"
option opts= "further options for the program, separated by spaces"
parse_arguments "examples feats_scp out" "$@"

begin_step "$out" --input "$examples" "$feats_scp" --output final.npz
run_program train irosis-train-network "$examples" "scp:$feats_scp" "$out/final.npz"
