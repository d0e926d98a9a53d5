#!/usr/bin/env bash
# Synthesise a small database: OUT/train, OUT/enroll and OUT/test.
# Usage: steps/synthesize_voices.sh [options] OUT
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
# shellcheck source=utils/programs.sh
. "$IROSIS_ROOT/utils/programs.sh"
parse_options "$@"
expect_arguments 1
out=${arguments[0]}

begin_program_step "$out" --output train --output enroll --output test
run_program voices irosis-synthesize-voices "$out"
end_step
