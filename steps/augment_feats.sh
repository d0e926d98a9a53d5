#!/usr/bin/env bash
# Compute the features of degraded training examples, OUT/feats.scp. No audio is written.
# Usage: steps/augment_feats.sh [options] FRONTEND EXAMPLES DATA OUT
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
# shellcheck source=utils/audio.sh
. "$IROSIS_ROOT/utils/audio.sh"
noises= # folder of noise, such as MUSAN
rooms=  # folder of room responses, such as RIRS_NOISES
parse_options "$@"
expect_arguments 4
frontend=${arguments[0]} examples=${arguments[1]} data=${arguments[2]} out=${arguments[3]}

begin_audio_step "$data" "$out" --input "$frontend" --input "$examples" ${noises:+--audio "$noises"} \
  ${rooms:+--audio "$rooms"} --output feats.scp
transform_audio feats irosis-augment-feats ${noises:+--noises="$noises"} ${rooms:+--rooms="$rooms"} "$frontend" "$examples"
end_step
