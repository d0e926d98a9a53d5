#!/usr/bin/env bash
# Extract i-vectors, OUT/ivectors.scp.
# Usage: steps/extract_ivectors.sh [options] EXTRACTOR STATS_SCP OUT
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
parse_options "$@"
expect_arguments 3

transform_table irosis-extract-ivectors "${arguments[@]}" ivectors
