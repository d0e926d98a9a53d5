#!/usr/bin/env bash
# Train the default system's two networks side by side, OUT/1.npz and OUT/2.npz.
# Usage: steps/train_networks.sh [options] EXAMPLES FEATS_SCP OUT
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
# shellcheck source=utils/programs.sh
. "$IROSIS_ROOT/utils/programs.sh"
parse_options "$@"
expect_arguments 3
examples=${arguments[0]} feats=${arguments[1]} out=${arguments[2]}

begin_program_step "$out" --input "$examples" --input "$feats" --output 1.npz --output 2.npz
run_jobs 2 train irosis-train-network --member="{JOB}" ${options[@]+"${options[@]}"} "$examples" "scp:$feats" "$out/{JOB}.npz"
end_step
