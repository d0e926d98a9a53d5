#!/usr/bin/env bash
# Usage: utils/subset_data_dir.sh [--per-spk] DIR N OUT    N utterances, in all or of each speaker
#        utils/subset_data_dir.sh --spk-list FILE DIR OUT  or any other options of irosis-subset-data
set -euo pipefail
# shellcheck source=utils/environment.sh
. "$(dirname -- "$0")/environment.sh"
if [[ $# -eq 4 && $1 == --per-spk ]]; then
  set -- --per-speaker="$3" -- "$2" "$4"
elif [[ $# -eq 3 && $1 != --* ]]; then
  set -- --utterances="$2" -- "$1" "$3"
fi
exec irosis-subset-data "$@"
