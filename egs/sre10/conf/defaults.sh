# shellcheck shell=bash disable=SC2034
# Defaults of run.sh; the command line wins.
gender=both
condition=5 # Telephone speech of normal vocal effort on both sides, from different numbers.
features=CUMANI60
sample_rate=8000
gaussians=2048
ivector_dims="400 600"
setups="GD PGI GI"
backends="pairwise plda"
