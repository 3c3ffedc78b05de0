# shellcheck shell=bash disable=SC2034,SC2154
# Times queries on data that nobody is changing, and checks every answer against stock PostgreSQL's.

# Engines whose times carry over to later phases that have the same conditions.
REUSED_ENGINES="stock stock_serial duckdb"
# Where the queries find their main table, and whose known answers hold for it.
SCHEMA=public
ANSWERS_OF=public

MOST_WARM_UPS=6

table_name() { if [[ $SCHEMA == public ]]; then echo "$1"; else echo "$SCHEMA.$1"; fi; }

describe_table() {
    local table bandwidth rows=${rows_of[$1]}
    table=$(table_name "$1")
    bandwidth=$(device_bandwidth)
    [[ $ANSWERS_OF == public ]] || rows=$(sql -c 'SET pg_gpu.enabled = off' -c "SELECT count(*) FROM $table")
    record table "$table" "$rows" "$(heap_bytes "$table")" "${bandwidth% *}"
}

# make_reference DATASET NAME FILE: an untimed run of stock, for a query that no stock engine has answered.
make_reference() (
    # shellcheck source=/dev/null
    source bench/lib/engine.sh
    use_engine stock ''
    mkdir -p "$SCRATCH/reference"
    engine_run "$(query_text "$1" "$2")" 1 "$SCRATCH/reference" > /dev/null && mv "$SCRATCH/reference/1" "$3"
)

# warm_up QUERY FOLDER: runs the query until a run changes neither its plan nor the cache, and at least twice.
# Prints each run's milliseconds.
warm_up() {
    local run before='' after
    for ((run = 1; run <= MOST_WARM_UPS; run++)); do
        engine_run "$1" 1 "$2" && mv "$2/1" "$2/warm-up.$run" || return
        after=$(engine_explain 'COSTS OFF' "$1" && cache_contents) || return
        [[ $after != "$before" ]] || break
        before=$after
    done
}

# affordable_runs RUNS MS: as many of the runs as fit into RUN_BUDGET, and at least one.
affordable_runs() {
    min "$1" "$(calculate %d "1 + 1000 * $(setting RUN_BUDGET 2) / ($2 + 0.001)")"
}

# plan_total LABEL FILE: the sum of a line of EXPLAIN ANALYZE over all nodes, or nothing.
plan_total() { awk -F ': ' -v "label=^ *$1\$" '$1 ~ label { sum += $2; seen = 1 } END { if (seen) print sum }' "$2"; }

# analyze QUERY COUNT: leaves the last of COUNT plans in $SCRATCH/plan. The first also fills the backend's caches.
analyze() {
    mkdir -p "$SCRATCH/plans"
    engine_run "EXPLAIN (ANALYZE, BUFFERS) $1" "$2" "$SCRATCH/plans" > /dev/null && mv "$SCRATCH/plans/$2" "$SCRATCH/plan"
}

# time_query QUERY FOLDER: sets times, warm_ups and plan, and leaves every run's answer in the folder.
time_query() {
    local runs
    runs=$(setting RUNS "$ENGINE_RUNS")
    plan=$(engine_explain 'COSTS OFF' "$1") || return
    if $USES_DEVICE && [[ $plan != *'(Gpu'* ]]; then
        runs=1
    elif $RESIDENT; then
        warm_ups=$(warm_up "$1" "$2") && plan=$(engine_explain 'COSTS OFF' "$1") || return
        runs=$(affordable_runs "$runs" "${warm_ups##*$'\n'}")
    fi
    # A single run stands alone; more runs follow one that warms their connection.
    times=$(engine_run "$1" $((runs > 1 ? runs + 1 : 1)) "$2" | tail -n "$runs")
}

# check_answers DATASET NAME FOLDER
check_answers() {
    local reference=$SCRATCH/$ANSWERS_OF.$1.$2.answer
    if [[ ! -e $reference ]]; then
        if [[ -z $BASELINES ]]; then cp "$3/1" "$reference"; else make_reference "$1" "$2" "$reference"; fi
    fi
    same_answers "$(query_text "$1" "$2")" "$reference" "$3"/*
}

# observe DATASET NAME: prints ms|status|kernel ms|processes planned|details.
observe() {
    local answers=$SCRATCH/answers status=ok query fallbacks plan='' times='' warm_ups='' kernel=''
    query=$(engine_query "$1" "$2")
    rm -rf "$answers" && mkdir "$answers"
    fallbacks=$(device_total fallbacks)
    if ! time_query "$query" "$answers"; then
        status=error
    elif ! check_answers "$1" "$2" "$answers"; then
        status=wrong
    elif ! $USES_DEVICE; then
        :
    elif [[ $plan != *'(Gpu'* ]]; then
        status=not_offloaded
    elif [[ $(device_total fallbacks) != "$fallbacks" ]]; then
        status=fell_back
    fi
    if $USES_DEVICE && [[ $status != @(error|not_offloaded) ]] && { $RESIDENT || is_on "${EXPLAIN:-}"; }; then
        analyze "$query" $(($(wc -l <<< "$times") > 5 ? 3 : 1))
        record_plan "$engine $(table_name "$1") $2" "$SCRATCH/plan"
        if $RESIDENT; then
            kernel=$(plan_total 'Kernel Time' "$SCRATCH/plan")
            [[ $status != ok || $(plan_total 'Pages Streamed' "$SCRATCH/plan") == @(0|) ]] || status=streamed
        fi
    fi
    printf '%s|%s|%s|%s|%s\n' "$(median <<< "$times")" "$status" "$kernel" "$(engine_planned_processes <<< "$plan")" \
        "$(wc -l <<< "$times") runs, $(lowest <<< "$times") to $(highest <<< "$times")\
${kernel:+; kernel $kernel}${warm_ups:+; warm-up ${warm_ups//$'\n'/ }}"
}

# measure DATASET NAME: times a query on the engine in use, or recalls its time, and records it.
measure() {
    local known ms status kernel processes details
    known=$SCRATCH/known.$(cksum <<< "$* $engine $PROCESS_LIMIT $(setting RUNS) $running_server ${PGOPTIONS:-}" | tr ' ' .)
    if [[ -s $known ]] && contains "$engine" "$REUSED_ENGINES"; then
        IFS='|' read -r ms status kernel processes details < "$known"
        details="measured earlier"
    else
        observe "$1" "$2" > "$known"
        IFS='|' read -r ms status kernel processes details < "$known"
    fi
    printf '%-12s %-14s %9.2f ms %2d/%-2d processes  %s (%s)\n' "$engine" "$2" "$ms" "$processes" "$PROCESS_LIMIT" \
        "$status" "$details"
    record time "$(table_name "$1")" "$engine" "$PROCESS_LIMIT" "$BASELINES" "$STREAMS" "$2" "$ms" "$status" "$kernel"
    [[ $status != @(wrong|error) ]] || record_failure "$phase/$engine/$2"
}

measure_engine() (
    local engine=$1 dataset name names
    use_engine "$engine" "$(setting PROCESSES)"
    engine_is_available || return 0
    for dataset in "${datasets[@]}"; do
        names=$(selected_queries "$dataset")
        [[ -z $names ]] || engine_prepare "$dataset"
        for name in $names; do
            measure "$dataset" "$name"
        done
    done
)

measure_engines() {
    local name
    for name in $(phase_datasets "${datasets[*]}"); do
        describe_table "$name"
    done
    for name in $(phase_engines); do
        attempt "$phase/$name" measure_engine "$name"
    done
}
