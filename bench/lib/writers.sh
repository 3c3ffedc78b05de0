# shellcheck shell=bash disable=SC2034,SC2154
# Times queries on lineitem while pgbench writes. Known answers no longer hold, so pg_gpu and stock are compared
# inside one snapshot.

: "${UPDATE_RATE:=1000}" "${APPEND_RATE:=50000}"
require_count UPDATE_RATE "$UPDATE_RATE"
require_count APPEND_RATE "$APPEND_RATE"
APPEND_BATCH=1000

writers=()

# writer_phase QUERIES DURATION: gives the current phase its defaults.
writer_phase() {
    local name
    CHANGES_DATA=true
    printf -v "${phase^^}_ENGINES" %s gpu_resident
    name=${phase^^}_QUERIES
    printf -v "$name" %s "${!name:-$1}"
    printf -v "${phase^^}_DURATION" %s "$(setting DURATION "$2")"
}

# Room for the appended rows of a phase, which outlasts its DURATION by the runs of stock.
appended_megabytes() { lineitem_megabytes $((APPEND_RATE * ($(setting DURATION) + 10))); }

# start_writer SCRIPT PGBENCH_OPTION...
start_writer() {
    PGAPPNAME=writer pgbench --no-vacuum --time=86400 "--file=$1" "${@:2}" > /dev/null &
    writers+=($!)
}

start_updates() {
    start_writer bench/pgbench/update.sql --protocol=prepared --client=4 "--rate=$UPDATE_RATE" \
        "--define=pages=$(heap_pages lineitem)"
}

start_appends() {
    cat bench/pgbench/append_range.sql bench/datasets/lineitem/load.sql > "$SCRATCH/append.sql"
    start_writer "$SCRATCH/append.sql" --client=4 "--rate=$(calculate %f "$APPEND_RATE / $APPEND_BATCH")" \
        "--define=rows=${rows_of[lineitem]}" "--define=batch=$APPEND_BATCH"
}

end_writers() {
    ((${#writers[@]} > 0)) || return 0
    kill "${writers[@]}" 2> /dev/null || true
    wait "${writers[@]}" 2> /dev/null || true
    writers=()
}

writers_are_gone() { [[ $(sql -c "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'writer'") == 0 ]]; }

# Prints the time, and the rows updated and inserted so far in all tables.
write_totals() { sql -F ' ' -c 'SELECT extract(epoch FROM now()), sum(n_tup_upd), sum(n_tup_ins) FROM pg_stat_user_tables'; }

# beside_writers START COMMAND...: warms the cache, calls START, runs the command for each query of the phase, and
# reports how much was really written meanwhile.
beside_writers() {
    local engine=gpu_resident name pid before after
    use_engine "$engine" "$(setting PROCESSES)"
    mkdir -p "$SCRATCH/series"
    for name in $(selected_queries lineitem); do
        warm_up "$(query_text lineitem "$name")" "$SCRATCH/series" > /dev/null
    done
    read -ra before <<< "$(write_totals)"
    "$1"
    for name in $(selected_queries lineitem); do
        "${@:2}" "$name"
    done
    # Its answer turns on one written row in fifty, and it needs no column that needle does not.
    compare_in_snapshot low_suppliers 1
    for pid in "${writers[@]}"; do
        kill -0 "$pid" || die "a writer ended early"
    done
    end_writers
    wait_for_server "end the writers' sessions" writers_are_gone
    read -ra after <<< "$(write_totals)"
    record_figure "Rows written a second" "$(calculate '%.0f updated, %.0f inserted' \
        "(${after[1]} - ${before[1]}) / (${after[0]} - ${before[0]}), (${after[2]} - ${before[2]}) / (${after[0]} - ${before[0]})")"
}

# compare_in_snapshot NAME STOCK_RUNS: runs the query on pg_gpu and then on stock, and sets gpu_ms and stock_ms.
compare_in_snapshot() {
    local query folder=$SCRATCH/snapshot run times
    query=$(query_text lineitem "$1")
    rm -rf "$folder" && mkdir "$folder"
    times=$({
        session_script
        printf '%s\n' 'BEGIN ISOLATION LEVEL REPEATABLE READ;' "\\o '$folder/plan'" "EXPLAIN (COSTS OFF) $query"
        timed_script "$query" "$folder/gpu"
        echo 'SET pg_gpu.enabled = off;'
        for ((run = 1; run <= $2; run++)); do
            timed_script "$query" "$folder/stock"
        done
    } | run_timed_script)
    gpu_ms=${times%%$'\n'*}
    stock_ms=$(median <<< "${times#*$'\n'}")
    if ! same_answers "$query" "$folder/stock" "$folder/gpu"; then
        record_figure "\`$1\` against stock in one snapshot" '**WRONG**'
        record_failure "$phase/gpu_resident/$1"
    elif grep -q '(Gpu' "$folder/plan"; then
        record_figure "\`$1\` against stock in one snapshot" "the same answer"
    else
        record_figure "\`$1\` against stock in one snapshot" "the same answer, but the plan has no Gpu node"
    fi
}

# record_against_stock NAME MS
record_against_stock() { record_figure "$1" "$(calculate '%.2f ms, %.1f× stock' "$2, $stock_ms / $2")"; }

record_stock() { record_figure "\`$1\`, stock ($PROCESS_LIMIT) beside the same writers" "$(calculate '%.1f ms' "$stock_ms")"; }

# run_each_second QUERY SECONDS: prints each run's milliseconds. Slow runs make the series shorter, not longer.
run_each_second() (
    local end=$((EPOCHSECONDS + $2 + 1))
    # shellcheck disable=SC2317
    engine_before_run() {
        printf '%s\n' "SELECT extract(epoch FROM now()) >= $end AS is_over \\gset" '\if :is_over' '\quit' '\endif' \
            'SELECT pg_sleep(1 - extract(epoch FROM clock_timestamp()) % 1);'
    }
    # The first run, which is left out, warms the connection.
    engine_run "$1" $(($2 + 1)) "$SCRATCH/series" | awk 'NR > 1; END { if (NR == 1) print }'
)

# measure_series NAME
measure_series() {
    local query times quarter gpu_ms stock_ms
    query=$(query_text lineitem "$1")
    times=$(run_each_second "$query" "$(setting DURATION)")
    echo "$1, each second, ms: $(xargs printf '%.1f ' <<< "$times")"
    if is_on "${EXPLAIN:-}"; then
        sleep 1
        analyze "$query" 1
        record_plan "$1, a second after the series" "$SCRATCH/plan"
    fi
    compare_in_snapshot "$1" "$(engine=stock setting RUNS 1)"
    quarter=$((($(wc -l <<< "$times") + 3) / 4))
    record_stock "$1"
    record_against_stock "\`$1\`, median of $(wc -l <<< "$times")" "$(median <<< "$times")"
    record_against_stock "\`$1\`, worst" "$(highest <<< "$times")"
    record_against_stock "\`$1\`, median of the first quarter" "$(head -n "$quarter" <<< "$times" | median)"
    record_against_stock "\`$1\`, median of the last quarter" "$(tail -n "$quarter" <<< "$times" | median)"
}
