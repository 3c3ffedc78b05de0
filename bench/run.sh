#!/usr/bin/env bash
# make bench: loads the data sets into a throwaway cluster once, then in each phase times each query
# on each engine and checks every answer against stock PostgreSQL. It prints each result as it comes
# and Markdown tables at the end. docs/benchmark.md describes the variables and the method.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../scripts/lib/common.sh"
source bench/lib/settings.sh
source bench/lib/dataset.sh
source bench/lib/engine.sh
source bench/lib/server.sh

# Those that supply answers or targets come first, in case time runs out; the slowest comes last.
DEFAULT_ENGINES="stock gpu_streamed gpu_serial stock_serial"
DEFAULT_RUNS=5

declare -A rows_of=()
datasets=()
megabytes=0
server_settings=

phase_engines() { list_setting ENGINES "$DEFAULT_ENGINES"; }

# The queries that the current phase and engine run on a data set, in the order of its file.
selected_queries() {
    local wanted name
    wanted=$(list_setting QUERIES all)
    for name in $(query_names "$1"); do
        if contains "$name" "$wanted" || contains all "$wanted" || contains "$1" "$wanted"; then
            echo "$name"
        fi
    done
}

# use_phase NAME: takes on the definitions of bench/phases/NAME.sh, if there is one. That file gives
# variables their defaults, and may set MEASURE to a function of its own that wraps measure_engines.
use_phase() {
    phase=$1
    MEASURE=measure_engines
    [[ $phase =~ ^[a-z][a-z0-9_]*$ ]] || die "PHASES takes names of a-z, 0-9 and _, not '$phase'"
    # shellcheck source=/dev/null
    [[ ! -f bench/phases/$phase.sh ]] || source "bench/phases/$phase.sh"
}

# A mistake in a variable should show before the load, not minutes after it.
check_phase() (
    local engine
    use_phase "$1"
    for engine in $(phase_engines); do
        require_among ENGINES "$(basename -s .sh bench/engines/*.sh)" "$engine"
        read -ra queries <<< "$(list_setting QUERIES)"
        require_among QUERIES "all $all_datasets $(for name in $all_datasets; do query_names "$name"; done)" \
            "${queries[@]}"
        require_count RUNS "$(setting RUNS 1)"
        require_count PROCESSES "$(setting PROCESSES 1)"
    done
)

# Prints the data sets on which a phase has something to run.
phase_datasets() (
    local engine
    use_phase "$1"
    for engine in $(phase_engines); do
        for dataset in $all_datasets; do
            [[ -z $(selected_queries "$dataset") ]] || echo -n "$dataset "
        done
    done
)

choose_datasets() {
    local wanted needed name
    read -ra wanted <<< "$(list_setting DATASETS "lineitem flights")"
    require_among DATASETS "$all_datasets" "${wanted[@]}"
    needed=$(for name in "${phases[@]}"; do phase_datasets "$name"; done)
    for name in "${wanted[@]}"; do
        contains "$name" "$needed" || continue
        rows_of[$name]=$(in_dataset "$name" dataset_rows)
        require_count "the number of rows of $name" "${rows_of[$name]}"
        if in_dataset "$name" dataset_fetch; then
            datasets+=("$name")
            megabytes=$((megabytes + $(in_dataset "$name" dataset_megabytes "${rows_of[$name]}")))
        else
            banner "Skipping the data set $name: its data could not be had, for the reason above."
        fi
    done
    ((${#datasets[@]} > 0)) || die "there is nothing to measure" "See whether QUERIES and DATASETS agree."
}

# Starts the server as the current phase wants it, unless it already runs so.
start_phase_server() {
    local wanted
    read -ra wanted <<< "$(setting SHARED_BUFFERS "$(buffers_for "$megabytes")") $(setting SERVER_SETTINGS)"
    [[ ${wanted[*]} != "$server_settings" ]] || return 0
    [[ -z $server_settings ]] || stop_cluster
    server_settings=${wanted[*]}
    start_measured_server "${wanted[@]}"
    check_gpu_in_use
}

# make_reference QUERY FILE: an untimed run of stock, for a query that no stock engine has answered.
make_reference() (
    use_engine stock ''
    mkdir -p "$SCRATCH/reference"
    engine_run "$1" 1 "$SCRATCH/reference" > /dev/null && mv "$SCRATCH/reference/1" "$2"
)

median() { sort -g | awk '{ v[NR] = $1 } END { printf "%.3f\n", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'; }

fallback_count() { sql -c 'SELECT sum(fallbacks) FROM pg_stat_gpu'; }

# measure DATASET NAME ENGINE: times a query on the engine in use, and adds a line to the phase's results.
measure() {
    local engine=$3 answers=$SCRATCH/answers reference=$SCRATCH/$1.$2.answer status=ok ms=0
    local query runs plan workers fallbacks times=
    query=$(query_text "$1" "$2")
    runs=$(setting RUNS "$DEFAULT_RUNS")
    rm -rf "$answers" && mkdir "$answers"
    fallbacks=$(fallback_count)

    # A single run has no warm-up; more runs have one, whose answer is checked too.
    if plan=$(engine_explain 'COSTS OFF' "$query") &&
        times=$(engine_run "$query" $((runs > 1 ? runs + 1 : 1)) "$answers" | tail -n "$runs"); then
        ms=$(median <<< "$times")
        if [[ ! -e $reference ]]; then
            if [[ -z $BASELINE ]]; then cp "$answers/1" "$reference"; else make_reference "$query" "$reference"; fi
        fi
        if ! same_answers "$query" "$reference" "$answers"/*; then
            status=wrong
        elif [[ -n $BASELINE && $plan != *'(Gpu'* ]]; then
            status=not_offloaded
        elif [[ $(fallback_count) != "$fallbacks" ]]; then
            status=fell_back
        fi
    else
        status=error
    fi

    workers=$(awk '/Workers Planned:/ && $NF > most { most = $NF } END { print most + 0 }' <<< "$plan")
    printf '%-13s %-15s %10.1f ms  %2d of %2d processes  %-13s (%s)\n' "$engine" "$2" "$ms" $((workers + 1)) \
        "$PROCESS_LIMIT" "$status" "${times//$'\n'/ }"
    echo "$engine $PROCESS_LIMIT ${BASELINE:--} $STREAMS $2 $ms $status" >> "$SCRATCH/$phase.$1.results"
    [[ $status != @(wrong|error) ]] || echo "$phase/$engine/$2" >> "$SCRATCH/failures"
    if is_on "${EXPLAIN:-}" && [[ -n $BASELINE && $status != error ]]; then
        printf '== %s %s\n%s\n\n' "$engine" "$2" "$(engine_explain 'ANALYZE, BUFFERS' "$query")" >> "$LOGS/explain-$phase.txt"
    fi
}

measure_engine() (
    local engine=$1
    use_engine "$engine" "$(setting PROCESSES)"
    for dataset in "${datasets[@]}"; do
        for name in $(selected_queries "$dataset"); do
            measure "$dataset" "$name" "$engine"
        done
    done
)

measure_engines() {
    local name
    for name in $(phase_engines); do
        measure_engine "$name"
    done
}

report_phase() {
    local bandwidth dataset
    bandwidth=$(device_bandwidth)
    echo "## Phase $phase"
    echo
    echo "- $("$PG_CONFIG" --version) on $(core_count) cores," \
        "shared_buffers = $(sql -c 'SHOW shared_buffers')$(setting SERVER_SETTINGS | sed 's/^./, &/')"
    echo "- Device: $(device_names)${bandwidth:+; measured host-to-device bandwidth $bandwidth}"
    echo "- Peak anonymous memory of the service:" \
        "$(awk 'END { print NR ? sprintf("%.0f MB", $1 / 1024) : "unknown" }' "$SCRATCH/$phase.memory")"
    for dataset in "${datasets[@]}"; do
        [[ -e $SCRATCH/$phase.$dataset.results ]] || continue
        echo
        echo "### $dataset: ${rows_of[$dataset]} rows, $(table_size "$dataset")"
        echo
        awk -f bench/report.awk -v "bandwidth=${bandwidth% *}" -v "queries=$(query_names "$dataset" | tr '\n' ' ')" \
            -v "bytes=$(sql -c "SELECT pg_relation_size('$dataset')")" "$SCRATCH/$phase.$dataset.results"
    done
    echo
}

run_phase() {
    local watcher
    step "Phase $phase: prewarming, then measuring"
    prewarm
    touch "$SCRATCH/$phase.memory"
    # It ends by itself with the service, should this script be interrupted.
    watch_service_memory "$(sql -c 'SELECT max(service_pid) FROM pg_stat_gpu')" "$SCRATCH/$phase.memory" &
    watcher=$!
    "$MEASURE"
    kill "$watcher" 2> /dev/null || true
    report_phase >> "$LOGS/report.md"
}

export LC_ALL=C
all_datasets=$(basename -a bench/datasets/* | tr '\n' ' ')
read -ra phases <<< "$(list_setting PHASES warm)"
for name in "${phases[@]}"; do
    check_phase "$name"
done
! is_on "${EXPLAIN:-}" || : "${LOG_DIR:=$BUILD/bench}"

make_scratch
rm -f "$LOGS"/report.md "$LOGS"/explain-*.txt
choose_datasets
need_build_tools
prepare_machine
build all
stage_postgres
create_cluster

for index in "${!phases[@]}"; do
    use_phase "${phases[index]}"
    start_phase_server
    if ((index == 0)); then
        for name in "${datasets[@]}"; do
            load_dataset "$name" "${rows_of[$name]}"
        done
    fi
    run_phase
done

echo
cat "$LOGS/report.md"
[[ -z ${LOG_DIR:-} ]] || step "The report and the logs are in $LOG_DIR"
[[ ! -e $SCRATCH/failures ]] || die "wrong answers or errors: $(xargs < "$SCRATCH/failures")"
