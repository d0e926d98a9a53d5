#!/usr/bin/env bash
# Say who speaks when in every recording of a Kaldi data directory or a folder of audio, with names if people are enrolled.
# Writes EXP/rttm, a data directory of the turns in EXP/turns, EXP/report.html and, with a reference, EXP/metrics.json.
# Usage: run.sh [--enroll DIR | --gallery DIR] [--model MODEL] --exp DIR [options] DATA_DIR
here=$(cd "$(dirname -- "$0")" && pwd)
. "$here/path.sh"
. "$here/cmd.sh"
. "$IROSIS_ROOT/utils/recipe.sh"

option exp= "folder for everything that is written"
option enroll= "labelled speech of the people to name"
option gallery= "a gallery from irosis enroll, in place of --enroll and --model"
option model= "a model folder or a pretrained network; by default the ready model"
option speakers= "how many speak in each recording; by default it is found" pattern '^([1-9][0-9]?|100)?$' "from 1 to 100"
option false_alarm= "share of recordings in which a stranger may be named" pattern "${SHARE[@]}"
option channel= "0, 1, ... or mix, where a recording's channels differ"
option reference= "the true RTTM; by default DATA_DIR/rttm, if there is one"
option collar= "seconds on either side of a true boundary that are not scored" pattern '^[0-9]*\.?[0-9]+$' "a number"
. "$here/conf/defaults.sh"
parse_options "$@"
expect_arguments 1
require_options exp
source=${arguments[0]}
[ -z "$gallery" ] || refuse_options "a gallery has its own people and model" enroll model
[ -z "$reference" ] || [ -f "$reference" ] || die "there is no reference $reference"
[ -n "$reference" ] || [ ! -f "$source/rttm" ] || reference=$source/rttm
[ -n "$gallery" ] || model=$(irosis-describe-model --fields=folder -- ${model:+"$model"})
open_experiment "$exp" "$source" ${enroll:+"$enroll"} ${gallery:+"$gallery"}

if in_stage 0 "Data"; then
  prepare_set "$source" "$exp/data/recordings"
  [ -z "$enroll" ] || prepare_set "$enroll" "$exp/data/enroll" --labelled
fi

if [ -n "$enroll" ] && in_stage 1 "Enrolment"; then
  run steps/make_gallery.sh --channel "$channel" "$model" "$exp/data/enroll" "$exp/enroll"
  gallery=$exp/enroll/gallery model=
fi

if in_stage 2 "Who speaks when"; then
  run steps/diarize.sh --gallery "$gallery" --model "$model" --speakers "$speakers" --false-alarm "$false_alarm" \
    --channel "$channel" "$exp/data/recordings" "$exp/diarize"
fi

if in_stage 3 "Turns, errors and report"; then
  run steps/report_turns.sh --gallery "$gallery" --reference "$reference" --collar "$collar" \
    "$exp/data/recordings" "$exp/diarize" "$exp"
  [ -z "$reference" ] || awk -F '[":, ]+' '/^ "(der|naming_error)"/ { print $2, $3 }' <"$exp/metrics.json"
  echo "The report is $exp/report.html"
fi
