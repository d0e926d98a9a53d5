# Kaldi-style options: the variable false_alarm is given as --false-alarm.
# Locals here start with "_", so that they cannot hide an option.

option_names=" " path_options=" " arguments=()

usage_error() {
  die "$*; see $0 --help"
}

# is_among WORD "WORD..."
is_among() {
  [[ " $2 " == *" ${1// /_} "* ]]
}

# option NAME=DEFAULT HELP [CHECK...]: CHECK is one of the next four functions, without its NAME.
option() {
  local _name=${1%%=*}
  is_among "$_name" "$option_names" || option_names+="$_name "
  eval "$_name=\${1#*=} _help_$_name=\$2"
  case ${1#*=} in true | false) choices "$_name" "true false" ;; esac
  [ $# -eq 2 ] || "$3" "$_name" "${@:4}"
}

# choices NAME "WORD...": the option takes one of these words, in either letter case. Unless it is true or false by
# default, it may also be empty.
choices() { eval "_check_$1=(_check_choice \"\$2\" \"\${$1-}\")"; }

# limit NAME NUMBER: it takes a whole number up to this, or is empty.
limit() { eval "_check_$1=(_check_limit $2)"; }

# pattern NAME REGEX DESCRIPTION
pattern() { eval "_check_$1=(_check_pattern \"\$2\" \"\$3\")"; }

# path NAME: it names a file or folder that the step gives to begin_step, so the name itself is not in the stamp.
path() { path_options+="$1 "; }

# Each check is kept as an array _check_NAME, a function and its arguments. parse_options calls it with $_name set.
_check_pattern() {
  [[ ${!_name} =~ $1 ]] || usage_error "--${_name//_/-} must be $2, not '${!_name}'"
}

_check_choice() {
  local _word _found=
  shopt -s nocasematch
  for _word in $1; do [[ ${!_name} != "$_word" ]] || _found=$_word; done
  shopt -u nocasematch
  [ -n "$_found" ] || ! is_among "$2" "true false" || _check_pattern '^true$' "true or false"
  [ -n "$_found" ] || [ -z "${!_name}" ] || usage_error "--${_name//_/-} must be one of: $1; not '${!_name}'"
  eval "$_name=$_found"
}

_check_limit() {
  _check_pattern '^[0-9]{0,18}$' "a whole number"
  [ "${!_name:-0}" -le "$1" ] || usage_error "--${_name//_/-} ${!_name} is past the limit of $1"
}

# The script's opening comment, and then its options.
_print_help() {
  local _name _help
  sed -n -e '1d' -e '/^#/!q' -e 's/^# \{0,1\}//p' <"$0"
  [ -z "${_usage-}" ] || echo "Usage: $0 [options] $(tr '[:lower:]' '[:upper:]' <<<"$_usage")"
  printf '\nOptions:\n'
  for _name in $option_names; do
    _help=_help_$_name
    printf '  --%-18s %s%s\n' "${_name//_/-}" "${!_help}" "${!_name:+ (default: ${!_name})}"
  done
  printf '  --%-18s %s\n' config "shell file of name=value lines; the command line wins"
}

_read_config() {
  local _text
  _text=$(irosis-check-config --names="$option_names" -- "$1") || exit 1
  eval "$_text"
}

# parse_options "$@": sets and checks the options, and leaves the other words in the array `arguments`.
parse_options() {
  local _given=() _name _value _word
  while [ $# -gt 0 ]; do
    _word=$1 && shift
    case $_word in
      -h | --help) _print_help && exit 0 ;;
      --) arguments+=("$@") && break ;;
      --*=*) _value=${_word#*=} _word=${_word%%=*} ;;
      --*) _value=${1-} && { shift || usage_error "$_word needs a value"; } ;;
      *) arguments+=("$_word") && continue ;;
    esac
    _name=${_word#--} && _name=${_name//[- ]/_}
    is_among "${_name:-_}" "config$option_names" || usage_error "unknown option $_word"
    if [ "$_name" = config ]; then _read_config "$_value"; else _given+=("$_name=$_value"); fi
  done
  # Only the checked name is evaluated, never the value.
  for _word in ${_given[@]+"${_given[@]}"}; do eval "${_word%%=*}=\${_word#*=}"; done
  for _name in $option_names; do eval "\${_check_${_name}[@]+\"\${_check_${_name}[@]}\"}"; done
}

# expect_arguments 3, or 3+ for at least three.
expect_arguments() {
  local _count=${#arguments[@]}
  case $1 in
    *+) [ "$_count" -ge "${1%+}" ] || usage_error "expected at least ${1%+} arguments, got $_count" ;;
    *) [ "$_count" -eq "$1" ] || usage_error "expected $1 arguments, got $_count" ;;
  esac
}

# parse_arguments "NAME..." "$@": parse_options, and then a variable for each argument. One name may end in "...",
# and is then an array of one or more.
parse_arguments() {
  local _usage=$1 _names _name _more
  parse_options "${@:2}"
  read -r -a _names <<<"$1"
  if [[ $1 == *...* ]]; then expect_arguments "${#_names[@]}+"; else expect_arguments "${#_names[@]}"; fi
  set -- "${arguments[@]}"
  _more=$(($# - ${#_names[@]}))
  for _name in "${_names[@]}"; do
    case $_name in
      *...) eval "${_name%...}=(\"\${@:1:_more+1}\")" && shift "$_more" ;;
      *) eval "$_name=\$1" ;;
    esac
    shift
  done
}
