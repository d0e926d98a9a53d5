#!/usr/bin/env bash
# Find the speech in a data directory and compute its features: OUT/vad.scp and OUT/feats.scp.
# OUT/skipped lists the unusable recordings with their reasons.
# Usage: steps/compute_feats.sh [options] FRONTEND DATA OUT
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
# shellcheck source=utils/audio.sh
. "$IROSIS_ROOT/utils/audio.sh"
parse_options "$@"
expect_arguments 3
frontend=${arguments[0]} data=${arguments[1]} out=${arguments[2]}

begin_audio_step "$data" "$out" --input "$frontend" --output feats.scp --output vad.scp
transform_audio feats irosis-compute-feats --frontend="$frontend" \
  --write-vad="ark,scp:$out/vad.{JOB}.ark,$out/vad.{JOB}.scp"
join_shards "$shards" "$out/vad.{JOB}.scp" "$out/vad.scp"
end_step
