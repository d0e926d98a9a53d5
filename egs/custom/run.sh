#!/usr/bin/env bash
# Train a system on background speech, enrol speakers, and identify the recordings of each test directory.
# A directory of speech is a Kaldi data directory or a folder tree <speaker>/[<session>/]<audio file>.
# With neither --train nor --model, the ready model is used.
# Usage: run.sh [--train DIR] --enroll DIR --exp DIR [options] TEST_DIR...
here=$(cd "$(dirname -- "$0")" && pwd)
# shellcheck source=egs/custom/path.sh
. "$here/path.sh"
# shellcheck source=egs/custom/cmd.sh
. "$here/cmd.sh"
# shellcheck source=utils/recipe.sh
. "$IROSIS_ROOT/utils/recipe.sh"

train=           # background speech, labelled
model=           # a trained model, in place of --train
enroll=          # speech of the people to recognise, labelled
cohort=          # labelled speech to normalise scores against; by default the background
trials=          # score only these pairs
exp=             # folder for the results and the model
work=            # folder for features, UBMs and statistics, which experiments may share; by default --exp
system=          # default, gmm, svm, isv, jfa, ivector or pairwise
features=        # feature name, such as PPMD; by default the system's own
norm=            # none, z, t, zt, tz, s or as, and for the default system gallery or none; by default the system's own
gaussians=       # size of the UBM; by default chosen from the amount of speech
ivector_dim=     # by default chosen from the number of utterances
sample_rate=     # 8000 or 16000; by default the highest that the background supports
vad_margin=12    # frames on either side of loud speech that are kept too; the report has 0
channel=         # 0, 1, ... or mix, where a recording's channels differ
false_alarm=0.05 # share of strangers' recordings that may be given a name
max_skipped=10   # percentage of the background that may be unusable
text_scores=true # false keeps scores in binary form only
noises=          # for the default system, a folder of noise to train with, such as MUSAN
rooms=           # likewise of room responses, such as RIRS_NOISES
examples=        # its number of training examples; by default chosen from the amount of speech
network_opts=    # options for irosis-train-network
order=vu         # JFA's training order: vu (D fixed), vud or vdu
backend=         # in place of the system's own: scorer or svm on statistics; cosine, plda or pairwise on i-vectors
scoring=         # for the scorer: linear, nox, intx, pointx, ubmx or frames
kernel=          # for the SVM: plain, gumi, kl, l2, bhatt or wbhatt
em_jobs=1        # if above 1, EM steps are split over this many jobs, for a cluster
ubm_opts=        # options for irosis-train-ubm
full_ubm_opts=   # options for irosis-train-full-ubm
v_opts=          # options for irosis-train-v
u_opts=          # options for irosis-train-u or irosis-train-isv
d_opts=          # options for irosis-train-d
extractor_opts=  # options for irosis-train-extractor
backend_opts=    # options for the back end's program
cohort_opts=     # options for irosis-make-cohort
parse_options "$@"
# shellcheck source=utils/experiment.sh
. "$IROSIS_ROOT/utils/experiment.sh" # checks the options, fills in the system's defaults and names the folders

if in_stage 0 "Data"; then
  for index in "${!sets[@]}"; do
    prepare_data "${sources[index]}" "${sets[index]}"
    [ -z "$train" ] || [ "${sets[index]}" = train ] || [ "${sets[index]}" = cohort ] ||
      step find_overlap "$data/train" "$data/${sets[index]}" "$work/overlap/${sets[index]}"
  done
  [ -z "$cohort" ] || step find_overlap "$data/cohort" "$data/enroll" "$work/overlap/cohort"
fi

default_system() {
  if [ -n "$train" ] && in_stage 1 "Voice activity and augmented features"; then
    step train_frontend --features "$features" --sample-rate "$sample_rate" --channel "$channel" \
      --vad-margin "$vad_margin" "$data/train" "$front/frontend"
    step compute_vad --channel "$channel" --max-skipped "$max_skipped" --vad-margin "$vad_margin" "$data/train" "$heard/train"
    step plan_examples --examples "$examples" "$data/train" "$heard/train/vad.scp" "$front/plan"
    step augment_feats --channel "$channel" --noises "$noises" --rooms "$rooms" \
      "$frontend" "$front/plan/examples" "$data/train" "$front/augmented"
  fi

  if [ -n "$train" ] && in_stage 2 "Networks"; then
    step train_networks --opts "$network_opts" "$front/plan/examples" "$front/augmented/feats.scp" "$front/networks"
  fi

  if [ -n "$train" ] && in_stage 3 "GMM streams and channel compensation"; then
    step train_embedder --gaussians "$gaussians" \
      "$front/plan/examples" "$front/augmented/feats.scp" "$front/networks" "$front/embedder"
  fi

  if [ -n "$train" ] && in_stage 4 "Calibration"; then
    step calibrate --channel "$channel" --noises "$noises" --rooms "$rooms" \
      "$frontend" "$front/embedder" "$data/train" "$front/plan/held_out" "$front/backend"
    step pack_model --system "$system" --norm "$norm" --extractor "$extractor" "$frontend" "$scorer" "$exp/model"
  fi

  if in_stage 5 "Embeddings"; then
    step extract_embeddings --channel "$channel" --enrolment true "$frontend" "$extractor" "$data/enroll" "$heard/enroll"
    for name in "${tests[@]}"; do
      step extract_embeddings --channel "$channel" "$frontend" "$extractor" "$data/test/$name" "$heard/test/$name"
    done
  fi
}

published_system() {
  if in_stage 1 "Voice activity and features"; then
    [ -z "$train" ] || step train_frontend --features "$features" --sample-rate "$sample_rate" --channel "$channel" \
      --vad-margin "$vad_margin" "$data/train" "$front/frontend"
    for set in "${sets[@]}"; do
      step compute_feats --channel "$channel" --max-skipped "$(allowed_loss "$set")" \
        "$frontend" "$data/$set" "$front/feats/$set"
    done
  fi

  if [ -n "$train" ] && in_stage 2 "Universal background model"; then
    background=("$data/train" "$front/feats/train/feats.scp")
    if [ "$takes" = ivectors ]; then # The diagonal UBM is only a start here, so a rough one will do.
      step train_ubm --em-jobs "$em_jobs" --gaussians "$gaussians" --opts "--frames-per-gaussian=400 --iterations=10 $ubm_opts" \
        "${background[@]}" "$aligned/start"
      step train_full_ubm --em-jobs "$em_jobs" --opts "$full_ubm_opts" "$aligned/start/final.npz" "${background[@]}" "$aligned"
    else
      step train_ubm --em-jobs "$em_jobs" --gaussians "$gaussians" --opts "$ubm_opts" "${background[@]}" "$aligned"
    fi
  fi

  if in_stage 3 "Baum-Welch statistics"; then
    for set in "${sets[@]}"; do
      [ "$takes" != feats ] || [ "$set" = train ] || continue
      step compute_stats "$ubm" "$front/feats/$set/feats.scp" "$aligned/stats/$set"
    done
  fi

  if in_stage 4 "Subspaces"; then
    stats=$aligned/stats/train/stats.scp
    case ${train:+$system} in
      isv) step train_matrix --em-jobs "$em_jobs" --opts "$u_opts" isv "$ubm" "$data/train/utt2spk" "$stats" "$aligned/isv" ;;
      jfa) step train_jfa --em-jobs "$em_jobs" --order "$order" --v-opts "$v_opts" --u-opts "$u_opts" --d-opts "$d_opts" \
        "$ubm" "$data/train" "$stats" "$aligned/jfa_$order" ;;
      ivector | pairwise) step train_extractor --em-jobs "$em_jobs" --ivector-dim "$ivector_dim" --opts "$extractor_opts" \
        "$ubm" "$stats" "$aligned/extractor" ;;
    esac
    for set in "${sets[@]}"; do
      [ "$takes" != ivectors ] || step extract_ivectors "$extractor" "$aligned/stats/$set/stats.scp" "$aligned/ivectors/$set"
    done
  fi

  if [ -n "$train" ] && in_stage 5 "Back end and cohort"; then
    step train_backend --ubm "$backend_ubm" --factors "$factors" --opts "$backend_opts" \
      "$backend" "$data/train" "$(table train)" "$exp/backend"
    step make_cohort --opts "${cohort:+--seen=false }$cohort_opts" \
      "$scorer" "$data/$cohort_set" "$(table "$cohort_set")" "$cohort_dir"
    step pack_model --system "$system" --norm "$norm" --ubm "$ubm" --extractor "$extractor" --cohort "$cohort_dir" \
      "$frontend" "$scorer" "$exp/model"
  fi
}

if [ "$takes" = embeddings ]; then default_system; else published_system; fi

if in_stage 6 "Enrolment"; then
  step enroll_speakers --overlap "${train:+$work/overlap/enroll/overlap}" \
    --cohort-overlap "${cohort:+$work/overlap/cohort/overlap}" \
    "$scorer" "$cohort_dir" "$data/enroll" "$(table enroll)" "$exp/speakers"
fi

if in_stage 7 "Scoring"; then
  for name in "${tests[@]}"; do
    step compute_scores --trials "$trials" --skipped "$heard/test/$name/skipped" \
      "$scorer" "$cohort_dir" "$exp/speakers" "$(table "test/$name")" "$exp/raw/$name"
  done
fi

if in_stage 8 "Normalisation, decisions and metrics"; then
  [ -n "$train" ] || [ "$model" -ef "$exp/model" ] ||
    step pack_model --system "$system" --norm "$norm" --ubm "$ubm" --extractor "$extractor" --cohort "$cohort_dir" \
      "$frontend" "$scorer" "$exp/model"
  for name in "${tests[@]}"; do
    if [ "$takes" = embeddings ]; then
      step weigh_gallery --norm "$norm" --false-alarm "$false_alarm" \
        "$scorer" "$data/enroll" "$(table enroll)" "$exp/raw/$name" "$exp/results/$name"
    else
      step normalize_scores --norm "$norm" --false-alarm "$false_alarm" \
        "$cohort_dir" "$exp/speakers" "$exp/raw/$name" "$exp/results/$name"
    fi
    step evaluate --trials "$trials" --text-scores "$text_scores" "$data/test/$name" "$exp/results/$name"
  done
fi

if in_stage 9 "Report"; then
  record_settings "$exp" system features norm false_alarm gaussians ivector_dim train model cohort enroll trials backend_opts
  record_skipped "$exp" ${train:+"$heard/train"} ${cohort:+"$heard/cohort"} "$heard/enroll"
  step make_report "$exp" "${tests[@]}"
  irosis-show-results -- "$exp" "${tests[@]}"
fi
