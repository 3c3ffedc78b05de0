# shellcheck shell=bash
# Runs that name the same file in TURNS load their tables side by side, and then measure one after another.
# The file's lock is shared while a run loads, and is the run's alone from its first timing to its end.

join_turns() {
    [[ -n ${TURNS:-} ]] || return 0
    has_command flock || die "TURNS needs flock" "Install util-linux."
    exec {turns}>> "$TURNS" || die "TURNS must name a file that can be written"
    flock --shared "$turns"
}

# Phases run in subshells, so a file remembers that the turn has come.
await_turn() {
    [[ -n ${TURNS:-} && ! -e $SCRATCH/has_turn ]] || return 0
    flock --unlock "$turns"
    step "Waiting for the other runs on $TURNS, $SECONDS s into the run"
    flock --exclusive "$turns"
    step "Measuring, $SECONDS s into the run"
    touch "$SCRATCH/has_turn"
}
