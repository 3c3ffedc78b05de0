# shellcheck shell=bash
# The top rates of single-row UPDATE and INSERT on lineitem: when it is cached, and when the cache is empty.

writer_phase needle 3
: "${WRITE_ROUNDS:=4}" "${WRITE_CLIENTS:=$(core_count)}"
require_count WRITE_ROUNDS "$WRITE_ROUNDS"
require_count WRITE_CLIENTS "$WRITE_CLIENTS"

phase_megabytes() { lineitem_megabytes $((4 * WRITE_ROUNDS * $(setting DURATION) * WRITE_CLIENTS * 10000)); }

make_uncached() { drop_cache; }

make_cached() {
    local name
    for name in $(selected_queries lineitem); do
        engine_run "$(query_text lineitem "$name")" 1 "$SCRATCH/fill" > /dev/null
    done
    (($(cache_total pages_resident lineitem) > 0)) || die "the queries left lineitem uncached"
}

# write_rate STATEMENT
write_rate() {
    pgbench --no-vacuum --protocol=prepared "--file=bench/pgbench/$1.sql" "--time=$(setting DURATION)" \
        "--client=$WRITE_CLIENTS" "--jobs=$(((WRITE_CLIENTS + 1) / 2))" "--define=pages=$(heap_pages lineitem)" |
        awk '$1 == "tps" { printf "%.0f\n", $3 }'
}

# measure_statement STATEMENT: the states take turns to go first, so that a drift favours neither.
measure_statement() {
    local round state states rate
    local -A rates=() medians=()
    for ((round = 0; round < WRITE_ROUNDS; round++)); do
        if ((round % 2 == 0)); then states=(cached uncached); else states=(uncached cached); fi
        for state in "${states[@]}"; do
            "make_$state"
            rate=$(write_rate "$1")
            echo "    $1, $state: $rate a second"
            rates[$state]+=${rates[$state]:+$'\n'}$rate
        done
    done
    for state in uncached cached; do
        medians[$state]=$(median <<< "${rates[$state]}")
        record_figure "${1^^} a second, $state, $WRITE_CLIENTS clients" \
            "${medians[$state]%.*} ($(lowest <<< "${rates[$state]}") to $(highest <<< "${rates[$state]}"))"
    done
    record_figure "${1^^}, cached against uncached" \
        "$(calculate %+.1f%% "100 * ${medians[cached]} / ${medians[uncached]} - 100")"
}

phase_measure() {
    use_engine gpu_resident ''
    mkdir -p "$SCRATCH/fill"
    measure_statement update
    measure_statement insert
}
