#!/usr/bin/env bash
# Compute Baum-Welch statistics, OUT/stats.scp.
# Usage: steps/compute_stats.sh [options] UBM FEATS_SCP OUT
# shellcheck source=utils/step.sh
. "$(dirname -- "$0")/../utils/step.sh"
parse_options "$@"
expect_arguments 3

transform_table irosis-compute-stats "${arguments[@]}" stats
