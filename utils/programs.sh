# shellcheck shell=bash
# Sourced after step.sh by the steps that wrap one program, to pass it further options.

opts=
declare_option opts "further options for the program, separated by spaces"

# begin_program_step DIR ...: begin_step that also covers $opts and the files that it names. Sets the array `options`.
begin_program_step() {
  local word files=()
  read -r -a options <<<"$opts"
  for word in ${options[@]+"${options[@]}"}; do
    [ ! -f "${word#*=}" ] || files+=(--input "${word#*=}")
  done
  begin_step "$@" --option "opts=$opts" ${files[@]+"${files[@]}"}
}

# run_program NAME PROGRAM ARGUMENT...: one job, in which $opts overrides the step's own options.
run_program() {
  run_job "$@" ${options[@]+"${options[@]}"}
}
