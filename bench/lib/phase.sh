# shellcheck shell=bash disable=SC2034,SC2154
# Chooses, checks and runs phases. A phase is any name; bench/phases/NAME.sh, if it exists, gives prefixed variables
# their defaults and overrides some of the definitions below.

# Those that share a server are together, and those that supply the headline figures come first.
ALL_PHASES="warm qualifier many_groups small_table clients scaling all_columns partitions sweep oltp shards \
default_buffers untuned sweep_unbuffered one_core updates appends idle bulk_load open_transaction write_throughput"
DEFAULT_ENGINES="stock gpu_resident duckdb gpu_streamed gpu_first gpu_serial stock_serial"

# Whether the phase leaves the data changed, so that known answers no longer hold.
CHANGES_DATA=false

# How much the phase adds to the tables.
phase_megabytes() { echo 0; }

# What it does before anything is timed. Other runs may be loading meanwhile.
phase_prepare() { true; }

phase_measure() { measure_engines; }

# in_phase NAME COMMAND...: runs the command in a subshell that has the phase's definitions.
in_phase() (
    phase=$1
    [[ $phase =~ ^[a-z][a-z0-9_]*$ ]] || die "PHASES takes names of a-z, 0-9 and _, not '$phase'"
    # shellcheck source=/dev/null
    [[ ! -f bench/phases/$phase.sh ]] || source "bench/phases/$phase.sh"
    "${@:2}"
)

changes_data() { echo "$CHANGES_DATA"; }

# The phases asked for, in that order, except that those which change the data come last.
ordered_phases() {
    local default=all names name changes readers=() writers=()
    [[ -z ${QUERIES:-} ]] || default=warm
    names=" $(list_setting PHASES "$default") "
    for name in ${names/ all / $ALL_PHASES }; do
        changes=$(in_phase "$name" changes_data)
        if $changes; then writers+=("$name"); else readers+=("$name"); fi
    done
    echo "${readers[@]}" "${writers[@]}"
}

phase_engines() { list_setting ENGINES "$DEFAULT_ENGINES"; }

# The queries that the current phase and engine run on a data set, in the order of its files.
selected_queries() {
    local wanted name
    wanted=$(list_setting QUERIES all)
    if contains all "$wanted" || contains "$1" "$wanted"; then
        wanted+=" $(query_names "$1" | xargs)"
    fi
    for name in $(query_names "$1") $(extra_query_names "$1"); do
        ! contains "$name" "$wanted" || echo "$name"
    done
}

# phase_datasets DATASETS: prints those on which the current phase has something to run.
phase_datasets() {
    local engine dataset
    for dataset in $1; do
        for engine in $(phase_engines); do
            [[ -z $(selected_queries "$dataset") ]] || { echo -n "$dataset " && break; }
        done
    done
}

# A mistake in a variable should show before the load, not minutes after it.
check_phase() {
    local engine name queries known
    known=$(for name in $all_datasets; do query_names "$name" && extra_query_names "$name"; done)
    for engine in $(phase_engines); do
        require_among ENGINES "$(basename -s .sh bench/engines/*.sh)" "$engine"
        read -ra queries <<< "$(list_setting QUERIES)"
        require_among QUERIES "all $all_datasets $known" "${queries[@]}"
        for name in RUNS PROCESSES DURATION RUN_BUDGET QUERY_TIMEOUT; do
            require_count "$name" "$(setting "$name" 1)"
        done
    done
}

describe_server() {
    local bandwidth settings
    bandwidth=$(device_bandwidth)
    settings=$(echo "$(setting SERVER_SETTINGS) $(setting SESSION_SETTINGS)" | xargs)
    record_note "$("$PG_CONFIG" --version) on $(core_count) cores, shared_buffers = $(sql -c 'SHOW shared_buffers')\
${settings:+, $settings}$(setting SERVER_WRAPPER | sed 's/^./, under &/')"
    record_note "Device: $(device_names)${bandwidth:+; measured host-to-device bandwidth $bandwidth}"
}

end_phase() {
    end_writers
    kill "$memory_watcher" 2> /dev/null || true
    record_note "Peak anonymous memory of the service:" \
        "$(awk 'END { print NR ? sprintf("%.0f MB", $1 / 1024) : "unknown" }' "$SCRATCH/memory")"
}

run_phase() {
    local option
    await_cluster
    [[ $(setting SERVER_SETTINGS) == *pg_gpu.devices=cpu* ]] || check_gpu_in_use
    prewarm_once
    describe_server
    for option in $(setting SESSION_SETTINGS); do
        export PGOPTIONS="${PGOPTIONS:-} -c $option"
    done
    : > "$SCRATCH/memory"
    # It ends by itself with the service, should this script be killed.
    watch_service_memory "$(sql -c 'SELECT max(service_pid) FROM pg_stat_gpu')" "$SCRATCH/memory" &
    memory_watcher=$!
    trap end_phase EXIT
    phase_prepare
    await_turn
    phase_measure
}
