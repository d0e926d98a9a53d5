#!/usr/bin/env bash
# Gather in OUT all that is needed to enrol and identify on another machine.
# Usage: steps/pack_model.sh [options] FRONTEND UBM BACKEND COHORT OUT
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
system=    # the system's name
norm=as    # the score normalisation that the model uses
extractor= # the i-vector extractor, if the back end takes vectors
parse_options "$@"
expect_arguments 5
frontend=${arguments[0]} ubm=${arguments[1]} backend=${arguments[2]} cohort=${arguments[3]} out=${arguments[4]}

# The stamp and the log lie beside the model, so that it holds nothing about this machine.
begin_step "$out.log" --input "$frontend" --input "$ubm" --input "$backend" ${extractor:+--input "$extractor"} \
  --input "$cohort/scores.npz" --input "$cohort/models.ark" --option "system=$system" --option "norm=$norm" \
  --output "../${out##*/}"
run_job pack irosis-pack-model --system="$system" --norm="$norm" ${extractor:+--extractor="$extractor"} "${arguments[@]}"
end_step
