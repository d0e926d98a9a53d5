# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by egs/custom/run.sh after its options: checks them, fills in each system's defaults and names the folders.

expect_arguments 1+
if [ -z "$enroll" ] || [ -z "$exp" ]; then usage_error "--enroll and --exp are needed"; fi
[ -n "$train" ] || [ -n "$model" ] || usage_error "give --train or --model"
[ -z "$trials" ] || [ -f "$trials" ] || die "there is no trial list $trials"

# one_of NAME VALUE...: the option is empty or has one of these values, in either letter case.
one_of() {
  local name=$1 value
  shift
  value=$(tr '[:upper:]' '[:lower:]' <<<"${!name}")
  [ -n "$value" ] || return 0
  case " $* " in *" ${value// /_} "*) ;; *) usage_error "--${name//_/-} must be one of: $*; not '${!name}'" ;; esac
  printf -v "$name" %s "$value"
}
one_of system gmm svm isv jfa ivector pairwise
one_of norm none z t zt tz s as
one_of sample_rate 8000 16000
one_of order vu vud vdu
one_of scoring linear nox intx pointx ubmx frames
one_of kernel plain gumi kl l2 bhatt wbhatt
[[ $false_alarm =~ ^0?\.0*[1-9][0-9]*$|^[1-9][eE]-[1-9]$ ]] ||
  usage_error "--false-alarm must be between 0 and 1 (5% is 0.05), not '$false_alarm'"
[[ $gaussians$ivector_dim =~ ^[0-9]*$ ]] || usage_error "--gaussians and --ivector-dim take whole numbers"

work=${work:-$exp}
data=$work/data

if [ -n "$model" ]; then
  for name in train cohort system features gaussians ivector_dim sample_rate backend scoring kernel; do
    [ -z "${!name}" ] || usage_error "--model is already trained, so leave out --${name//_/-}"
  done
  described=$(irosis-describe-model --fields=system,features,takes,norm -- "$model")
  read -r system features takes model_norm <<<"$described"
  norm=${norm:-$model_norm}
  front=$work/given_model aligned=$work/given_model
  frontend=$model/frontend.npz ubm=$model/ubm.npz extractor=$model/extractor.npz
  scorer=$model/backend.npz cohort_dir=$model/cohort
else
  system=${system:-jfa}
  # shellcheck source=egs/custom/conf/systems.sh
  . "$here/conf/systems.sh"
  features=$(tr '[:lower:]' '[:upper:]' <<<"$features")
  front=$work/${features//[^A-Z0-9_+]/_}
  frontend=$front/frontend/final.npz scorer=$exp/backend/final.npz cohort_dir=$exp/cohort
  case $system in
    ivector | pairwise)
      one_of backend cosine plda pairwise
      takes=ivectors aligned=$front/full_ubm
      ubm=$aligned/final.npz extractor=$aligned/extractor/final.npz backend_ubm=
      ;;
    *)
      one_of backend scorer svm
      takes=stats aligned=$front/ubm
      ubm=$aligned/final.npz extractor='' backend_ubm=$ubm
      ;;
  esac
  [ -z "$scoring" ] || [ "$backend" = scorer ] || usage_error "--scoring does not apply to the $backend back end"
  [ -z "$kernel" ] || [ "$backend" = svm ] || usage_error "--kernel does not apply to the $backend back end"
  [ -z "$ivector_dim" ] || [ "$takes" = ivectors ] || usage_error "--system $system has no --ivector-dim"
  [ "$scoring" != frames ] || takes=feats
  backend_opts="${scoring:+--scoring=$scoring }${kernel:+--kernel=$kernel }$backend_opts"
  case $system in
    isv) factors=$aligned/isv/final.npz ;;
    jfa) factors=$aligned/jfa_$order/${order: -1}/final.npz ;;
    *) factors= ;;
  esac
fi

# The sets of speech, and where each comes from.
sets=(${train:+train} ${cohort:+cohort} enroll)
sources=(${train:+"$train"} ${cohort:+"$cohort"} "$enroll")
cohort_set=${cohort:+cohort}
cohort_set=${cohort_set:-train}
name_tests "${arguments[@]}"
for name in "${tests[@]}"; do sets+=("test/$name"); done
sources+=("${arguments[@]}")

keep_outside "$exp" "${sources[@]}"
keep_outside "$work" "${sources[@]}"
open_experiment "$work"
open_experiment "$exp"

prepare_data() {
  case $2 in
    test/*) quietly irosis-prepare-data -- "$1" "$data/$2" ;;
    *) quietly irosis-prepare-data --labelled -- "$1" "$data/$2" ;;
  esac
}

# Test recordings keep their line in the decisions, and enrolment fails only for a speaker who is left with none.
allowed_loss() {
  case $1 in train | cohort) echo "$max_skipped" ;; *) echo 100 ;; esac
}

# The table of a set that the back end works on.
table() {
  case $takes in
    feats) printf '%s\n' "$front/feats/$1/feats.scp" ;;
    *) printf '%s\n' "$aligned/$takes/$1/$takes.scp" ;;
  esac
}

record_settings() {
  local name set
  for name in system features norm false_alarm gaussians ivector_dim train model cohort enroll trials backend_opts; do
    [ -z "${!name}" ] || printf '%s %s\n' "${name//_/-}" "${!name}"
  done >"$exp/settings"
  for set in ${train:+train} ${cohort:+cohort} enroll; do cat -- "$front/feats/$set/skipped"; done |
    awk '!seen[$1]++' >"$exp/skipped"
}
