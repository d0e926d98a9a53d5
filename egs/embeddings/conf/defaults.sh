# shellcheck shell=bash disable=SC2034
# Defaults of run.sh; the command line wins.
vectors='{DIR}/xvector.scp'
backend=plda
norm=as
