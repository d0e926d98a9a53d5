# Sourced after custom.sh and table.sh: features x systems x normalisations, each an experiment of egs/custom/run.sh.

# system_options SYSTEM[:WORD]...: sets the array `variant`. A word is a back end, scoring, kernel, order or name=value.
system_options() {
  local words word more='' others=$neural_options # Options that are for other systems.
  IFS=: read -r -a words <<<"$1"
  variant=(--system "${words[0]}" --features "$feature" --cohort-opts "$(cohort_options)")
  if [ "$1" = default ]; then others="$published_options ivector_dim speech_detector"; fi
  if [ "${words[0]}" = network ]; then
    variant=(--network "$network") others+=" features mfcc_config cohort gaussians ivector_dim sample_rate"
    others+=" ubm_opts full_ubm_opts v_opts u_opts d_opts extractor_opts"
    [ "$1" != network ] || others+=" $published_options"
  fi
  for word in "${words[@]:1}"; do
    case $word in
      scorer | svm | cosine | plda | pairwise) variant+=(--backend "$word") ;;
      vu | vud | vdu) variant+=(--order "$word") ;;
      report) variant+=(--backend svm) more+=" $report_svm" ;;
      [a-z]*=*) more+=" --$word" ;;
      *)
        if is_among "$word" "$SCORINGS"; then
          variant+=(--backend scorer --scoring "$word")
        elif is_among "$word" "$KERNELS"; then
          variant+=(--backend svm --kernel "$word")
        else
          usage_error "'$word' in the system $1 is no back end, scoring, kernel, order or name=value"
        fi
        ;;
    esac
  done
  [ -z "$more" ] || variant+=(--backend-opts "$backend_opts$more")
  case ${words[0]} in gmm | svm | isv | jfa) others+=" ivector_dim" ;; esac
  for word in $others; do variant+=("--$word" ""); done
}

# each_cell FUNCTION DIR ARGUMENT...: calls FUNCTION CELL_DIR ARGUMENT... for each $feature and $spec of the grid.
each_cell() {
  local feature='' spec
  [[ $features == *[A-Za-z]* && $systems == *[a-z]* ]] || usage_error "name at least one feature and one system"
  for spec in $systems; do system_options "$spec"; done
  for feature in $features; do
    for spec in $systems; do
      is_among "${spec%%:*}" "default network" || "$1" "$2/${feature//[^A-Za-z0-9_+]/_}/${spec//[^A-Za-z0-9_.=-]/_}" "${@:3}"
    done
  done
  # These have their own features. Without a cohort, gallery norm stands for every normalisation that needs one.
  local own=gallery
  if is_among none "$norms"; then own="none gallery"; fi
  [ "$norms" != none ] || own=none
  for spec in $systems; do
    case $spec in
      default) feature=WIDEBANK80 norms=$own "$1" "$2/WIDEBANK80/default" "${@:3}" ;;
      network) feature=FBANK norms=$own "$1" "$2/FBANK/network" "${@:3}" ;;
      network:*) feature=FBANK "$1" "$2/FBANK/${spec//[^A-Za-z0-9_.=-]/_}" "${@:3}" ;;
    esac
  done
}

# score_cell CELL_DIR WORK TRAIN ENROLL TEST_DIR...: runs the cell up to its raw scores.
score_cell() {
  printf '== %s, %s\n' "$feature" "$spec" >&2
  system_options "$spec"
  run_with_options "$custom/run.sh" --exp "$1" --work "$2" --train "$3" --enroll "$4" "${variant[@]}" \
    --stop-stage 7 -- "${@:5}"
}

# measure_cell CELL_DIR WORK TEST_NAME...: measures the cell under each of $norms, and adds its rows to the table.
measure_cell() {
  local name
  for name in "${@:3}"; do
    run steps/evaluate_norms.sh --norms "$norms" --false-alarm "$false_alarm" --trials "$trials" \
      "$1/model" "$1/speakers" "$1/raw/$name" "$2/data/test/$name" "$1/results/$name"
    add_rows "$1/results/$name" "$name" "$feature" "$spec"
  done
}

# A grid sets these itself, or never reaches their stage. Unless it is given a --false-alarm, it makes no decisions.
drop_options model network work system features norm backend scoring kernel text_scores
false_alarm=
pattern false_alarm "^\$|${SHARE[0]}" "${SHARE[1]}"
