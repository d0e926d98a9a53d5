#!/usr/bin/env bash
# Find the speech in a data directory and compute its features: OUT/vad.scp and OUT/feats.scp.
# OUT/skipped lists the unusable recordings with their reasons.
# Usage: steps/compute_feats.sh [options] FRONTEND DATA OUT
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
max_skipped=100 # fail if more than this percentage of the recordings, and more than one, are unusable
channel=        # 0, 1, ... or mix, where a recording's channels differ
declare_option max_skipped "" '^[0-9]{1,3}$' "a whole percentage"
parse_options "$@"
expect_arguments 3
frontend=${arguments[0]} data=${arguments[1]} out=${arguments[2]}

begin_step "$out" --input "$frontend" --audio "$data" --option "channel=$channel" --option "max-skipped=$max_skipped" \
  --output feats.scp --output vad.scp --output skipped
shards=$(quietly irosis-split-data "$data" "$nj" "$out/split")
segments=
[ ! -f "$data/segments" ] || segments="$out/split/{JOB}/segments"
run_jobs "$shards" feats irosis-compute-feats --frontend="$frontend" --skipped="$out/skipped.{JOB}" \
  ${channel:+--channel="$channel"} ${segments:+--segments="$segments"} \
  --write-vad="ark,scp:$out/vad.{JOB}.ark,$out/vad.{JOB}.scp" \
  "scp:$out/split/{JOB}/wav.scp" "ark,scp:$out/feats.{JOB}.ark,$out/feats.{JOB}.scp"
join_shards "$shards" "$out/skipped.{JOB}" "$out/skipped"
join_shards "$shards" "$out/vad.{JOB}.scp" "$out/vad.scp"
join_shards "$shards" "$out/feats.{JOB}.scp" "$out/feats.scp"

skipped=$(($(wc -l <"$out/skipped"))) usable=$(($(wc -l <"$out/feats.scp")))
if [ "$skipped" -gt 1 ] && [ $((100 * skipped)) -gt $((max_skipped * (skipped + usable))) ]; then
  die "$skipped of $((skipped + usable)) recordings of $data are unusable, over $max_skipped%;" \
    "mend or remove those in $out/skipped, or raise --max-skipped"
fi
[ "$skipped" -eq 0 ] || echo "$skipped of $((skipped + usable)) recordings are unusable; see $out/skipped" >&2
end_step
