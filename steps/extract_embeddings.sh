#!/usr/bin/env bash
# Compute the default system's embeddings, OUT/embeddings.scp. OUT/skipped lists the unusable recordings.
# Usage: steps/extract_embeddings.sh [options] FRONTEND EMBEDDER DATA OUT
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
# shellcheck source=utils/audio.sh
. "$IROSIS_ROOT/utils/audio.sh"
enrolment=false # the recordings will be enrolled
parse_options "$@"
expect_arguments 4
frontend=${arguments[0]} embedder=${arguments[1]} data=${arguments[2]} out=${arguments[3]}

begin_audio_step "$data" "$out" --input "$frontend" --input "$embedder" --option "enrolment=$enrolment" \
  --output embeddings.scp
transform_audio embeddings irosis-extract-embeddings --enrolment="$enrolment" "$frontend" "$embedder"
end_step
