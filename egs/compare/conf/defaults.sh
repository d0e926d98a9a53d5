# shellcheck shell=bash disable=SC2034
# Defaults of run.sh; the command line wins.
features=PPMD
systems="gmm svm isv"
norms="none as"
metrics=eer,closed_set_accuracy
