#!/usr/bin/env bash
# Usage: utils/fix_data_dir.sh DIR
exec irosis-fix-data "$@"
