# shellcheck shell=bash disable=SC2154
# Sourced after step.sh by the steps that read a data directory's audio.

max_skipped=100
channel=
declare_option max_skipped "fail if more than this percentage of the recordings, and more than one, are unusable" \
  '^[0-9]{1,3}$' "a whole percentage"
declare_option channel "0, 1, ... or mix, where a recording's channels differ"

# begin_audio_step DATA DIR ...: begin_step that also covers the audio, the options above and DIR/skipped.
begin_audio_step() {
  _data=$1 _out=$2
  shift
  begin_step "$@" --audio "$_data" --option "channel=$channel" --option "max-skipped=$max_skipped" --output skipped
}

# transform_audio NAME PROGRAM ARGUMENT...: adds each shard's audio and output to the command, and joins DIR/NAME.scp.
# Sets `shards`.
transform_audio() {
  local name=$1 audio skipped total
  shards=$(quietly irosis-split-data "$_data" "$nj" "$_out/split")
  name_audio "$_data" "$_out/split/{JOB}"
  run_jobs "$shards" "$@" --skipped="$_out/skipped.{JOB}" "${audio[@]}" \
    "ark,scp:$_out/$name.{JOB}.ark,$_out/$name.{JOB}.scp"
  join_shards "$shards" "$_out/skipped.{JOB}" "$_out/skipped"
  join_shards "$shards" "$_out/$name.{JOB}.scp" "$_out/$name.scp"

  skipped=$(($(wc -l <"$_out/skipped"))) total=$(($(cat -- "$_out"/split/*/utterances | wc -l)))
  if [ "$skipped" -gt 1 ] && [ $((100 * skipped)) -gt $((max_skipped * total)) ]; then
    die "$skipped of $total recordings of $_data are unusable, over $max_skipped%;" \
      "mend or remove those in $_out/skipped, or raise --max-skipped"
  fi
  [ "$skipped" -eq 0 ] || echo "$skipped of $total recordings are unusable; see $_out/skipped" >&2
}
