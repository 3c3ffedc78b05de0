# shellcheck shell=bash
# pgbench's own workloads on two like servers, one of which has never loaded pg_gpu. On the other a table is cached, so the
# follower reads all WAL.

: "${OLTP_QUERIES:=needle}" "${OLTP_ENGINES:=stock}" "${OLTP_DURATION:=1}" "${OLTP_ROUNDS:=15}" "${OLTP_CLIENTS:=$(core_count)}"
require_count OLTP_ROUNDS "$OLTP_ROUNDS"
require_count OLTP_CLIENTS "$OLTP_CLIENTS"

# pgbench_rate SERVER SCRIPT
pgbench_rate() {
    pgbench -h "$SCRATCH/$1" --no-vacuum "--builtin=$2" "--time=$(setting DURATION)" "--client=$OLTP_CLIENTS" \
        "--jobs=$(((OLTP_CLIENTS + 1) / 2))" | awk '$1 == "tps" { printf "%.0f\n", $3 }'
}

# rate_on_half SERVER SCRIPT END: with the server and its clients on the "head" or "tail" of the cores.
rate_on_half() (
    local cores
    cores=$(list_cores | "$3" -n $((($(core_count) + 1) / 2)) | paste -s -d ,)
    pin_side_server "$1" "$cores"
    taskset -cp "$cores" "$BASHPID" > /dev/null
    pgbench_rate "$1" "$2"
)

# measure_round SCRIPT: sets the servers' rates. They run at once, since a machine's speed drifts, and then swap cores.
measure_round() {
    local ends server
    rates=([stock]=0 [gpu]=0)
    for ends in head,tail tail,head; do
        rate_on_half stock "$1" "${ends%,*}" > "$SCRATCH/stock.rate" &
        rate_on_half gpu "$1" "${ends#*,}" > "$SCRATCH/gpu.rate"
        wait $!
        for server in stock gpu; do
            rates[$server]=$((${rates[$server]} + $(< "$SCRATCH/$server.rate") / 2))
        done
    done
}

compare_rates() {
    local round ratios=''
    local -A rates=()
    for ((round = 0; round < OLTP_ROUNDS; round++)); do
        measure_round "$1"
        echo "    $1: stock ${rates[stock]}, pg_gpu ${rates[gpu]} a second"
        ratios+=${ratios:+$'\n'}$(calculate %.1f "100 * ${rates[gpu]} / ${rates[stock]}")
    done
    record_figure "pgbench $1, $OLTP_CLIENTS clients, share of stock's rate" \
        "$(calculate %.1f%% "$(median <<< "$ratios")") ($(lowest <<< "$ratios") to $(highest <<< "$ratios"))"
}

compare_servers() {
    local server
    start_side_server stock shared_buffers=1GB
    start_side_gpu_server gpu shared_buffers=1GB
    for server in stock gpu; do
        pgbench -h "$SCRATCH/$server" --initialize --quiet "--scale=$((OLTP_CLIENTS > 10 ? OLTP_CLIENTS : 10))" 2> /dev/null
        # Loading the cache would do this for one of them.
        sql -h "$SCRATCH/$server" -c 'SET enable_bitmapscan = off; SET enable_seqscan = off' \
            -c 'SELECT sum(abalance) FROM pgbench_accounts WHERE aid > 0' > /dev/null
    done
    sql -h "$SCRATCH/gpu" -c "SELECT gpu_cache_load('pgbench_accounts', '{abalance}')" > /dev/null
    compare_rates select-only
    compare_rates tpcb-like
    remove_side_server stock
    remove_side_server gpu
}

phase_measure() { compare_servers; }
