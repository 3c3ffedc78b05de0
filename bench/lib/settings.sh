# shellcheck shell=bash
# Looks up the benchmark's variables, which can be narrowed to a phase or an engine by a prefix.

# setting NAME [DEFAULT]: the first that is set of PHASE_ENGINE_NAME, PHASE_NAME, ENGINE_NAME and
# NAME, for the current $phase and $engine.
setting() {
    local prefix variable
    for prefix in "${phase:-}_${engine:-}_" "${phase:-}_" "${engine:-}_" ''; do
        variable=${prefix^^}$1
        [[ -n ${!variable:-} ]] && echo "${!variable}" && return
    done
    echo "${2:-}"
}

# list_setting NAME [DEFAULT]: the same for a list, which may use commas or spaces.
list_setting() { setting "$@" | tr ',\n' '  '; }

# require_among NAME CHOICES WORD...
require_among() {
    local word choices=${2//$'\n'/ }
    for word in "${@:3}"; do
        contains "$word" "$choices" || die "$1 names '$word', which does not exist" "It takes: $choices"
    done
}
