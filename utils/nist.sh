# shellcheck shell=bash disable=SC2154
# Sourced after study.sh by the SRE recipes. They evaluate on NIST's own files, or else on directories of speech.

train='' corpus='' models='' index='' key='' condition='' gender='' enroll='' trials=''
declare_option train "background speech, labelled" . given
declare_option corpus "folder with NIST's .sph files, at any depth"
declare_option models "NIST's model file (.trn)"
declare_option index "NIST's trial file (.ndx)"
declare_option key "NIST's trial key"
declare_option condition "the key's common condition; 0 for all trials" '^[0-9]$' "a digit"
declare_option gender "of NIST's trials: m, f or both" '^(m|f|both)$' "m, f or both"
declare_option enroll "in place of NIST's files: labelled speech to enrol, with test directories as arguments"
declare_option trials "with --enroll: score only these pairs"

# open_evaluation NAME: checks the options, and sets `tests` and `test_sets`. NIST's test set is called NAME.
open_evaluation() {
  local name
  if [ -n "$corpus$models$index$key" ]; then
    for name in corpus models index key; do [ -n "${!name}" ] || usage_error "--$name is needed with NIST's other files"; done
    [ -z "$enroll$trials${arguments[*]-}" ] || usage_error "give NIST's files or --enroll and test directories, not both"
    keep_outside "$exp" "$train" "$corpus"
    tests=("$1") trials=$exp/nist/trials
  else
    [ -n "$enroll" ] || usage_error "give --corpus, --models, --index and --key, or --enroll and test directories"
    expect_arguments 1+
    keep_outside "$exp" "$train" "$enroll" "${arguments[@]}"
    name_tests "${arguments[@]}"
  fi
  test_sets=()
  for name in "${tests[@]}"; do test_sets+=("test/$name"); done
  open_experiment "$exp"
}

# import_evaluation YEAR: makes the sets train, enroll and test/NAME.
import_evaluation() {
  local number
  if [ -n "$corpus" ]; then
    run_local prepare_nist --year="$1" --condition="$condition" --gender="$gender" --index="$index" --key="$key" \
      -- "$corpus" "$models" "$exp/nist"
    enroll=$exp/nist/enroll arguments=("$exp/nist/test")
  fi
  import_set "$train" train --labelled
  import_set "$enroll" enroll --labelled
  for number in "${!tests[@]}"; do import_set "${arguments[number]}" "${test_sets[number]}"; done
}
