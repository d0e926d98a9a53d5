#!/usr/bin/env bash
# Gather what the ready model trains on: OUT/train, the speech and the joined words, and OUT/noises, with babble added.
# OUT/words/dev has speakers who are left out, to choose settings on.
. "${IROSIS_ROOT:-$(dirname -- "$0")/..}/utils/step.sh"
parse_arguments "speech commands noises out" "$@"
joiner=$IROSIS_ROOT/local/join_words.py mixer=$IROSIS_ROOT/local/mix_babble.py

begin_step "$out" --audio "$speech" "$commands" "$noises" --input "$joiner" "$mixer" --output train words noises
rm -rf -- "$out/noises"
mkdir -- "$out/noises"
cp -RL -- "$noises" "$out/noises/given"
run_job babble irosis-run-script -- "$mixer" -- "$speech" "$out/noises/babble"
run_job words irosis-run-script -- "$joiner" -- "$commands" "$out/words"
run_job combine irosis-combine-data -- "$out/train" "$speech" "$out/words/train"
