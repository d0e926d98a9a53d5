# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by egs/custom/run.sh after its options: checks them, fills in each system's defaults and names the folders.

expect_arguments 1+
if [ -z "$enroll" ] || [ -z "$exp" ]; then usage_error "--enroll and --exp are needed"; fi
[ -z "$trials" ] || [ -f "$trials" ] || die "there is no trial list $trials"

# one_of NAME VALUE...: the option is empty or has one of these values, in either letter case.
one_of() {
  local name=$1 value
  shift
  value=$(tr '[:upper:]' '[:lower:]' <<<"${!name}")
  [ -n "$value" ] || return 0
  is_among "$value" "$*" || usage_error "--${name//_/-} must be one of: $*; not '${!name}'"
  printf -v "$name" %s "$value"
}
one_of system default gmm svm isv jfa ivector pairwise
one_of norm "$NORMS" gallery
one_of sample_rate 8000 16000
one_of order vu vud vdu
one_of scoring "$SCORINGS"
one_of kernel "$KERNELS"
[[ $false_alarm =~ ^0?\.0*[1-9][0-9]*$|^[1-9][eE]-[1-9]$ ]] ||
  usage_error "--false-alarm must be between 0 and 1 (5% is 0.05), not '$false_alarm'"
[[ $gaussians$ivector_dim$examples =~ ^[0-9]*$ ]] || usage_error "--gaussians, --ivector-dim and --examples take whole numbers"
# The programs know their limits, and asking them now spares the wait for their stage.
[ -z "$gaussians" ] || irosis-train-ubm --gaussians="$gaussians" --help >/dev/null
[ -z "$ivector_dim" ] || irosis-train-extractor --dim="$ivector_dim" --help >/dev/null
[ -z "$examples" ] || irosis-plan-examples --count="$examples" --help >/dev/null

work=${work:-$exp}
data=$work/data

# refuse_options REASON NAME...
refuse_options() {
  local name reason=$1
  shift
  for name in "$@"; do [ -z "${!name}" ] || usage_error "$reason, so leave out --${name//_/-}"; done
}

published_opts=(ubm_opts full_ubm_opts v_opts u_opts d_opts extractor_opts backend_opts cohort_opts)
if [ -n "$model" ] || [ -z "$train" ]; then
  refuse_options "the model is already trained" \
    train cohort features gaussians ivector_dim sample_rate backend scoring kernel noises rooms examples \
    network_opts "${published_opts[@]}"
  described=$(irosis-describe-model --fields=system,features,takes,norm,folder -- ${model:+"$model"})
  asked=$system
  read -r system features takes model_norm model <<<"$described"
  [ "${asked:-$system}" = "$system" ] || usage_error "the model's system is $system; for --system $asked, give --train"
  norm=${norm:-$model_norm}
  front=$work/given_model aligned=$work/given_model
  frontend=$model/frontend.npz ubm=$model/ubm.npz extractor=$model/extractor.npz
  [ -f "$ubm" ] || ubm=
  [ -f "$extractor" ] || extractor=
  scorer=$model/backend.npz cohort_dir=$model/cohort
else
  # Options that only the published systems have ask for one of those.
  case $system:$features$cohort$backend$scoring$kernel$ivector_dim:$norm in
    :: | ::none | ::gallery) system=default ;;
    :*) system=${ivector_dim:+ivector} && system=${system:-${kernel:+svm}} && system=${system:-jfa} ;;
  esac
  if [ "$system" = default ]; then
    refuse_options "the default system has its own features and back end" features cohort backend scoring kernel \
      "${published_opts[@]}"
  else
    refuse_options "only the default system trains on degraded speech" noises rooms examples network_opts
  fi
  # shellcheck source=egs/custom/conf/systems.sh
  . "$here/conf/systems.sh"
  features=$(tr '[:lower:]' '[:upper:]' <<<"$features")
  front=$work/${features//[^A-Z0-9_+]/_}
  frontend=$front/frontend/final.npz scorer=$exp/backend/final.npz cohort_dir=$exp/cohort
  case $system in
    default) takes=embeddings extractor=$front/embedder/final.npz scorer=$front/backend/final.npz ;;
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

# `heard` holds, for each set, the output of the step that reads its audio.
if [ "$takes" = embeddings ]; then
  heard=$front/embeddings cohort_dir=
  case $norm in gallery | none) ;; *) usage_error "the default system normalises by itself; --norm takes gallery or none" ;; esac
else
  heard=$front/feats
  [ "$norm" != gallery ] || usage_error "--norm gallery needs the default system's calibrated scores"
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
  # The trainers would refuse too, but only after the features and the UBM.
  if [ "$2" = train ] && is_among "$system" "isv jfa ivector pairwise" && ! grep -q ' .* ' <"$data/train/spk2utt"; then
    die "$1 has one recording for each speaker, so variation within a speaker cannot be estimated;" \
      "give several recordings or segments of each, or use --system gmm"
  fi
}

# Test recordings keep their line in the decisions, and enrolment fails only for a speaker who is left with none.
allowed_loss() {
  case $1 in train | cohort) echo "$max_skipped" ;; *) echo 100 ;; esac
}

# The table of a set that the back end works on.
table() {
  case $takes in
    feats | embeddings) printf '%s\n' "$heard/$1/$takes.scp" ;;
    *) printf '%s\n' "$aligned/$takes/$1/$takes.scp" ;;
  esac
}
