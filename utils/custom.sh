# shellcheck shell=bash disable=SC2154
# Sourced after recipe.sh by the recipes that hand their work to egs/custom/run.sh.

_custom=$IROSIS_ROOT/egs/custom/run.sh
_inherited=()

# inherit_options NAME...: the recipe takes every option of egs/custom/run.sh but these. Call it before parse_options.
inherit_options() {
  local name help
  while read -r name help; do
    case " $* " in *" $name "*) continue ;; esac
    eval "$name="
    declare_option "$name" "$help"
    _inherited+=("$name")
  done < <(sed -n '/recipe\.sh"$/,/^parse_options/s/^\([a-z][a-z0-9_]*\)=[^#]*#\{0,1\}/\1 /p' <"$_custom")
}

# run_custom [options] TEST_DIR...: these options win over the inherited ones.
run_custom() {
  local name words=(--nj "$nj" --cmd "$cmd")
  for name in "${_inherited[@]}"; do
    [ -z "${!name}" ] || words+=("--$name" "${!name}")
  done
  _run_interruptibly "$BASH" "$_custom" "${words[@]}" "$@"
}

# continue_as_custom [options] TEST_DIR...: its stages 0 to 9 follow the recipe's own, which are negative.
continue_as_custom() {
  [ "$stop_stage" -ge 0 ] || return 0
  export IROSIS_CHECKED_STAGE=$_outer_check
  run_custom --stage "$stage" --stop-stage "$stop_stage" "$@"
}
