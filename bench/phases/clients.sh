# shellcheck shell=bash disable=SC2034
# CLIENTS sessions of pgbench that run q6 with varying parameters, on resident columns.

: "${CLIENTS:=64}" "${CLIENTS_PROTOCOL:=simple}"
require_count CLIENTS "$CLIENTS"
require_among CLIENTS_PROTOCOL "simple extended prepared" "$CLIENTS_PROTOCOL"
CLIENTS_QUERIES=q6
CLIENTS_ENGINES=gpu_resident

phase_measure() {
    local streamed fallbacks output options
    measure_engines
    streamed=$(device_total pages_streamed)
    fallbacks=$(device_total fallbacks)
    options="-c max_parallel_workers_per_gather=$(($(core_count) - 1)) -c statement_timeout=${QUERY_TIMEOUT:-600}s"
    output=$(PGOPTIONS="${PGOPTIONS:-} $options" pgbench --no-vacuum --file=bench/pgbench/q6.sql "--client=$CLIENTS" \
        "--jobs=$((($(core_count) + 3) / 4))" "--protocol=$CLIENTS_PROTOCOL" "--time=$(setting DURATION 10)")
    record_figure "Queries a second, $CLIENTS clients, $CLIENTS_PROTOCOL protocol" \
        "$(awk '$1 == "tps" { printf "%.0f", $3 }' <<< "$output")"
    record_figure "Mean latency" "$(sed -n 's/^latency average = //p' <<< "$output")"
    record_figure "Pages streamed meanwhile" $(($(device_total pages_streamed) - streamed))
    record_figure "Fallbacks meanwhile" $(($(device_total fallbacks) - fallbacks))
}
