#!/usr/bin/env bash
# Train the speech detector, EXP/detector/final.npz, on scenes that mix speech with music and other sounds.
# The defaults made the package's own detector; irosis_bin/ready_detector/README.md lists its material.
# Usage: run.sh --speech DIR --sounds DIR --exp DIR [options]
here=$(cd "$(dirname -- "$0")" && pwd)
. "$here/path.sh"
. "$here/cmd.sh"
. "$IROSIS_ROOT/utils/recipe.sh"

option speech= "folder with a folder for each corpus of clean speech"
option sounds= "folder with a folder for each kind of other sound, all without speech"
option exp= "folder for the music, the scenes and the detector"
option music= "folder of music without singing; by default it is composed, and rendered by FluidSynth"
option sound_font= "General MIDI instruments for FluidSynth"
option pieces= "ten-second pieces of music to compose" pattern "${COUNT[@]}"
option scenes= "eight-second scenes to mix" pattern "${COUNT[@]}"
option steps= "batches to train on" pattern "${COUNT[@]}"
. "$here/conf/defaults.sh"
parse_options "$@"
expect_arguments 0
require_options speech sounds exp
keep_outside "$exp" "$speech" "$sounds" ${music:+"$music"}
open_experiment "$exp"

if [ -z "$music" ] && in_stage 0 "Music"; then
  run steps/render_music.sh --pieces "$pieces" "$sound_font" "$exp/music"
fi

# The labels are machine-made: speech is found by its energy, before anything is mixed with it.
if in_stage 1 "Scenes"; then
  run steps/mix_scenes.sh --scenes "$scenes" "$speech" "${music:-$exp/music/audio}" "$sounds" "$exp/scenes"
fi

if in_stage 2 "Network"; then
  run steps/train_speech_detector.sh --steps "$steps" "$exp/scenes/scenes.scp" "$exp/detector"
fi
