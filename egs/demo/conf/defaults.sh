# shellcheck shell=bash disable=SC2034
# Defaults of run.sh; the command line wins.
system=isv # It needs few background speakers.
