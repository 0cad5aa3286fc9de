# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The build puts _sqtt_capture_commands and _sqtt_capture_options before this.

_sqtt_capture_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

_sqtt_capture_offer_files() {
    compopt -o filenames 2>/dev/null
    _sqtt_capture_offer "$@"
}

_sqtt_capture() {
    local current=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]}
    local name argument word i awaited=
    local -A takes=()
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        _sqtt_capture_offer -W "$(_sqtt_capture_commands) --help --version" -- "$current"
        return
    fi
    while read -r name argument; do
        takes[$name]=$argument
    done < <(_sqtt_capture_options "$command")

    # Bash makes a word of each "=".
    for ((i = 2; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        [[ $word == -o ]] && word=--output
        if [[ $word == = ]]; then
            awaited=${awaited:-PATH}
        elif [[ $awaited ]]; then
            awaited=
        elif [[ $word == -* ]]; then
            awaited=${takes[$word]-}
        elif [[ $command == run && ${COMP_WORDS[i + 1]} != = ]]; then
            if declare -F _command_offset >/dev/null; then
                _command_offset "$i"
            else
                _sqtt_capture_offer_files -f -- "$current"
            fi
            return
        fi
    done
    [[ $current == = ]] && current=

    case $awaited in
    *,...)
        word=${current##*,} awaited=${awaited%,...}
        _sqtt_capture_offer -P "${current%"$word"}" -W "${awaited//|/ }" -- "$word"
        ;;
    *'|'*) _sqtt_capture_offer -W "${awaited//|/ }" -- "$current" ;;
    DIR) _sqtt_capture_offer_files -d -- "$current" ;;
    PATH | FILE) _sqtt_capture_offer_files -f -- "$current" ;;
    ?*) ;;
    *)
        if [[ $current == -* || $command == doctor ]]; then
            _sqtt_capture_offer -W "${!takes[*]}" -- "$current"
        elif [[ $command == run ]]; then
            _sqtt_capture_offer_files -c -- "$current"
        elif [[ $command != trigger ]]; then
            _sqtt_capture_offer_files -f -- "$current"
        fi
        ;;
    esac
}

complete -F _sqtt_capture sqtt-capture
