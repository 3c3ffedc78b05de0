# shellcheck shell=bash
# What every script starts with: strict mode, messages, and a scratch folder that is always removed.
# Sourcing it moves to the repository's root and loads the other libraries of this folder.

set -euo pipefail
shopt -s nullglob inherit_errexit

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
BUILD=${BUILD:-build}

# A calling make must not pass on its flags, and libpq's variables could name somebody's cluster.
unset MAKEFLAGS MAKELEVEL MAKEOVERRIDES MFLAGS
for variable in $(compgen -e PG); do
    [[ $variable != PG[[:upper:]]* ]] || unset "$variable"
done

step() { printf '==> %s\n' "$*"; }

die() {
    printf 'error: %s\n' "$1" >&2
    (($# == 1)) || printf 'hint: %s\n' "${@:2}" >&2
    exit 1
}

# Prints its arguments, one a line, so that they stand out from a long log.
banner() {
    local rule
    printf -v rule '%*s' 100 ''
    printf '\n%s\n' "${rule// /!}"
    printf '!!  %s\n' "$@"
    printf '%s\n\n' "${rule// /!}"
} >&2

has_command() { command -v "$1" > /dev/null; }

is_on() { [[ ${1:-0} != 0 ]]; }

min() { echo $(($1 < $2 ? $1 : $2)); }

# contains WORD WORD...: whether the first word is among the others.
contains() { [[ " ${*:2} " == *" $1 "* ]]; }

# require_count NAME VALUE
require_count() {
    [[ $2 =~ ^[1-9][0-9]*$ ]] || die "$1 must be a positive whole number, not '$2'"
}

# Makes $SCRATCH, and arranges that it and every server under it are gone however the script ends.
make_scratch() {
    local parent=${TMPDIR:-/tmp}
    as_server_user test -x "$parent" || parent=/tmp
    SCRATCH=$(realpath "$(mktemp -d "$parent/pg_gpu.XXXXXX")")
    trap remove_scratch EXIT
    trap 'exit 130' INT
    chmod 711 "$SCRATCH"
    LOGS=$SCRATCH/logs
    [[ -z ${LOG_DIR:-} ]] || LOGS=$(realpath -m "$LOG_DIR")
    mkdir -p "$LOGS"
}

remove_scratch() {
    trap '' INT TERM HUP PIPE
    abort_clusters
    rm -rf "$SCRATCH"
}

# shellcheck source=scripts/lib/machine.sh
source scripts/lib/machine.sh
# shellcheck source=scripts/lib/apt.sh
source scripts/lib/apt.sh
# shellcheck source=scripts/lib/dependencies.sh
source scripts/lib/dependencies.sh
# shellcheck source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/cluster.sh
source scripts/lib/cluster.sh
