# shellcheck shell=bash disable=SC2154
# The first query after a time in which both the updates and the appends ran, and no query did.

writer_phase needle 60

phase_megabytes() { appended_megabytes; }

start_both() {
    start_updates
    start_appends
}

measure_first_query() {
    sleep "$(setting DURATION)"
    compare_in_snapshot "$1" "$(engine=stock setting RUNS 1)"
    record_stock "$1"
    record_against_stock "\`$1\`, first after $(setting DURATION) s" "$gpu_ms"
}

phase_measure() { beside_writers start_both measure_first_query; }
