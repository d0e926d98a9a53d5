# shellcheck shell=bash disable=SC2034
# Defaults of run.sh; the command line wins.
subsets="train-clean-100 dev-clean dev-other test-clean test-other"
url=https://www.openslr.org/resources/12
# shellcheck disable=SC2154
checksums=$here/conf/md5sum.txt
