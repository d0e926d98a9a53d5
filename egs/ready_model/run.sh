#!/usr/bin/env bash
# Train the package's ready model, EXP/model, network and all. It needs PyTorch, and under two hours on two cores.
# Stages 0 to 4 are those of egs/custom/neural.sh. docs/default-system.md lists the material.
# Usage: run.sh --speech DIR --commands DIR --noises DIR --exp DIR [options]
here=$(cd "$(dirname -- "$0")" && pwd)
. "$here/path.sh"
. "$here/cmd.sh"
. "$IROSIS_ROOT/utils/recipe.sh"

take_options examples
option speech= "data directory of labelled speech at 16 kHz, with sessions"
option commands= "the Speech Commands corpus"
option noises= "folder of sounds without speech"
option exp= "folder for the examples and the model"
option steps= "batches to train the network on" pattern "${COUNT[@]}"
stage=-1
. "$here/conf/defaults.sh"
parse_options "$@"
expect_arguments 0
require_options speech commands noises exp
keep_outside "$exp" "$speech" "$commands" "$noises"
open_experiment "$exp"

if in_stage -1 "Joined words and babble"; then
  run steps/gather_material.sh "$speech" "$commands" "$noises" "$exp/material"
fi

# The model is whole after stage 4. The later stages enrol and test, so their data is only prepared.
dev=$exp/material/words/dev stop_stage=$((stop_stage < 4 ? stop_stage : 4))
continue_with "$IROSIS_ROOT/egs/custom/neural.sh" --train "$exp/material/train" --noises "$exp/material/noises" \
  --network-opts "--steps=$steps" --enroll "$dev" --exp "$exp" "$dev"
