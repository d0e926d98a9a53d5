#!/usr/bin/env bash
# Usage: utils/make_data_dir.sh [--labelled] SOURCE OUT
exec irosis-prepare-data "$@"
