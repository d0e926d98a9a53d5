#!/usr/bin/env bash
# Check each directory of speech and copy its lists to OUT/data/SET, where SET is train, cohort, enroll or test/NAME.
# OUT/overlap/SET/overlap lists the speakers whom a set shares with train; for cohort, those it shares with enroll.
. "${IROSIS_ROOT:-$(dirname -- "$0")/..}/utils/recipe.sh"
option train= "background speech, labelled"
option cohort= "labelled speech to normalise scores against"
option repeated=false "refuse a background in which nobody has two recordings"
parse_arguments "out enroll test_dirs..." "$@"
data=$out/data overlap=$out/overlap
name_tests "${test_dirs[@]}"

[ -z "$train" ] || prepare_set "$train" "$data/train" --labelled --permissive
[ -z "$cohort" ] || prepare_set "$cohort" "$data/cohort" --labelled --permissive
prepare_set "$enroll" "$data/enroll" --labelled
for index in "${!tests[@]}"; do
  prepare_set "${test_dirs[index]}" "$data/test/${tests[index]}" --enrolled="$data/enroll/utt2spk"
done

if $repeated && ! grep -q ' .* ' <"$data/train/spk2utt"; then
  die "$train has one recording for each speaker, so variation within a speaker cannot be estimated;" \
    "give several recordings or segments of each, or use --system gmm"
fi
[ -z "$train" ] || run steps/find_overlap.sh "$data/train" "$data" "$overlap" enroll "${tests[@]/#/test/}"
[ -z "$cohort" ] || run steps/find_overlap.sh "$data/cohort" "$data/enroll" "$overlap/cohort"
