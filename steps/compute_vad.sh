#!/usr/bin/env bash
# Find the speech in a data directory, OUT/vad.scp. OUT/skipped lists the unusable recordings with their reasons.
# Usage: steps/compute_vad.sh [options] DATA OUT
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
# shellcheck source=utils/audio.sh
. "$IROSIS_ROOT/utils/audio.sh"
vad_margin=0 # frames on either side of loud speech that are kept too
parse_options "$@"
expect_arguments 2
data=${arguments[0]} out=${arguments[1]}

begin_audio_step "$data" "$out" --option "vad-margin=$vad_margin" --output vad.scp
# Frames last as long at either rate, so the cheaper one serves any model.
transform_audio vad irosis-compute-vad --sample-rate=8000 --margin="$vad_margin"
end_step
