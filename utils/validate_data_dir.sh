#!/usr/bin/env bash
# Usage: utils/validate_data_dir.sh DIR
set -euo pipefail
# shellcheck source=utils/environment.sh
. "$(dirname -- "$0")/environment.sh"
# Kaldi's --no-feats, --no-text and the like have nothing to switch off here.
while [[ ${1-} == --no-* ]]; do shift; done
exec irosis-validate-data "$@"
