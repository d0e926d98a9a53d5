# shellcheck shell=bash
# Sourced after environment.sh. A script's options are the unindented lower-case assignments between the line that
# sources step.sh, recipe.sh or this file and its call of parse_options. A comment after one is its help.
# Locals here start with "_", so that they cannot hide an option.

_option_names=()
_option_helps=()
_option_patterns=()
_option_kinds=()
arguments=()

usage_error() {
  die "$*; see $0 --help"
}

# declare_option NAME HELP [PATTERN KIND]: for options that a sourced file adds. The value must match PATTERN.
declare_option() {
  local _index
  _find_option "$1" || _index=${#_option_names[@]}
  _option_names[_index]=$1
  _option_helps[_index]=${2:-${_option_helps[_index]-}}
  _option_patterns[_index]=${3:-${_option_patterns[_index]-}}
  _option_kinds[_index]=${4:-${_option_kinds[_index]-}}
  case ${!1-} in true | false) _option_patterns[_index]='^(true|false)$' _option_kinds[_index]="true or false" ;; esac
}

# Sets the caller's _index.
_find_option() {
  for ((_index = 0; _index < ${#_option_names[@]}; _index++)); do
    [ "${_option_names[_index]}" != "$1" ] || return 0
  done
  return 1
}

_declare_script_options() {
  local _line _inside=false
  local _start='^(\.|source) .*/(step|recipe|parse_options)\.sh' _assignment='^([a-z][a-z0-9_]*)=' _comment=' # (.*)$'
  local _name _help
  while IFS= read -r _line && [[ $_line != parse_options* ]]; do
    if [[ $_line =~ $_start ]]; then
      _inside=true
    elif $_inside && [[ $_line =~ $_assignment ]]; then
      _name=${BASH_REMATCH[1]} _help=
      if [[ $_line =~ $_comment ]]; then _help=${BASH_REMATCH[1]}; fi
      declare_option "$_name" "$_help"
    fi
  done <"$1"
}

_print_help() {
  local _index _name _default
  sed -n -e '1{/^#!/d;}' -e '/^# shellcheck /d' -e '/^#/!q' -e 's/^# \{0,1\}//p' <"$1"
  printf '\nOptions:\n'
  for ((_index = 0; _index < ${#_option_names[@]}; _index++)); do
    _name=${_option_names[_index]}
    _default=${!_name-}
    printf '  --%-18s %s%s\n' "${_name//_/-}" "${_option_helps[_index]}" "${_default:+ (default: $_default)}"
  done
  printf '  --%-18s %s\n' config "shell file of name=value lines; the command line wins"
}

_read_config() {
  local _text _line _index _number=0 _assignment='^[[:space:]]*([a-z][a-z0-9_-]*)([[:space:]]*=[[:space:]]*)(.?)'
  if [ ! -r "$1" ] || [ -d "$1" ]; then die "cannot read the config file $1"; fi
  { _text=$(<"$1"); } 2>/dev/null # Bash would complain of UTF-16's zero bytes.
  case $_text in $'\xff\xfe'* | $'\xfe\xff'*) die "$1 is UTF-16 text; save it as UTF-8" ;; esac
  _text=${_text//$'\r\n'/$'\n'}
  _text=${_text//$'\r'/$'\n'}
  _text=${_text#$'\xef\xbb\xbf'}
  while IFS= read -r _line; do
    _number=$((_number + 1))
    if [[ $_line =~ $_assignment ]]; then
      _find_option "${BASH_REMATCH[1]//-/_}" || usage_error "$1:$_number: unknown option ${BASH_REMATCH[1]}"
      case ${BASH_REMATCH[2]}${BASH_REMATCH[3]} in
        = | =[![:space:]] | =[[:space:]]*'#') [[ ${BASH_REMATCH[1]} == *-* ]] || continue ;;
      esac
    elif [[ $_line != --* ]]; then
      continue
    fi
    die "$1:$_number: this file is shell; write name=value, with _ in the name and no space around the ="
  done <<<"$_text"
  "$BASH" -n <<<"$_text" 2>/dev/null || die "$1 is not valid shell; check its quotes, and quote values that hold ( ) < > or '"
  eval "$_text"
}

_check_values() {
  local _index _name
  for ((_index = 0; _index < ${#_option_names[@]}; _index++)); do
    _name=${_option_names[_index]}
    case ${_option_kinds[_index]}:${!_name-} in
      "true or false":[Tt][Rr][Uu][Ee]) eval "$_name=true" ;;
      "true or false":[Ff][Aa][Ll][Ss][Ee]) eval "$_name=false" ;;
    esac
    [ -z "${_option_patterns[_index]}" ] || [[ ${!_name} =~ ${_option_patterns[_index]} ]] ||
      usage_error "--${_name//_/-} must be ${_option_kinds[_index]}, not '${!_name}'"
  done
}

# parse_options "$@": sets the options and leaves the rest in the array `arguments`.
parse_options() {
  local _script=${BASH_SOURCE[1]} _names=() _values=() _name _value _index
  _declare_script_options "$_script"
  arguments=()
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) _print_help "$_script" && exit 0 ;;
      --) shift && arguments+=("$@") && break ;;
      --*) ;;
      *) arguments+=("$1") && shift && continue ;;
    esac
    _name=${1%%=*} && _name=${_name#--} && _name=${_name//-/_}
    [ "$_name" = config ] || _find_option "$_name" || usage_error "unknown option ${1%%=*}"
    if [[ $1 == *=* ]]; then
      _value=${1#*=}
    else
      [ $# -ge 2 ] || usage_error "$1 needs a value"
      shift && _value=$1
    fi
    shift
    if [ "$_name" = config ]; then _read_config "$_value"; else _names+=("$_name") _values+=("$_value"); fi
  done
  for ((_index = 0; _index < ${#_names[@]}; _index++)); do
    # Not printf -v: bash 3.2 ignores an empty value there. Only the checked name is evaluated, never the value.
    eval "${_names[_index]}=\${_values[_index]}"
  done
  _check_values
}

# expect_arguments 3, or 3+ for at least three.
expect_arguments() {
  local _given=${#arguments[@]}
  case $1 in
    *+) [ "$_given" -ge "${1%+}" ] || usage_error "expected at least ${1%+} arguments, got $_given" ;;
    *) [ "$_given" -eq "$1" ] || usage_error "expected $1 arguments, got $_given" ;;
  esac
}
