# shellcheck shell=bash disable=SC2034
# As oltp, but in transactions for each second of the server's CPU time. Both servers run at once on one core, so that
# whatever else slows the machine slows them alike.

: "${OLTP_CPU_QUERIES:=needle}" "${OLTP_CPU_ENGINES:=stock}" "${OLTP_CPU_DURATION:=6}"
OLTP_CLIENTS=1 OLTP_ROUNDS=${OLTP_CPU_ROUNDS:-10}
source bench/phases/oltp.sh

# nanoseconds_used SERVER: by all of its processes and their threads.
nanoseconds_used() {
    local pid files=()
    for pid in $(side_server_processes "$1"); do
        files+=("/proc/$pid"/task/*/schedstat)
    done
    awk '{ total += $1 } END { printf "%.0f\n", total }' "${files[@]}"
}

# The time is read within the run, since a backend's is gone when it ends.
measure_round() {
    local server pids=() seconds
    local -A used=()
    seconds=$(($(setting DURATION) - 2))
    ((seconds > 0)) || die "oltp_cpu needs a DURATION of 3 or more"
    for server in stock gpu; do
        pgbench_rate "$server" "$1" > "$SCRATCH/$server.rate" &
        pids+=($!)
    done
    sleep 0.5
    for server in stock gpu; do used[$server]=$(nanoseconds_used "$server"); done
    sleep "$seconds"
    for server in stock gpu; do used[$server]=$(($(nanoseconds_used "$server") - ${used[$server]})); done
    wait "${pids[@]}"
    for server in stock gpu; do
        ((${used[$server]} > 0)) || die "pgbench ended before its time was read"
        rates[$server]=$(calculate %.0f "$(< "$SCRATCH/$server.rate") * $seconds * 1e9 / ${used[$server]}")
    done
}

phase_measure() {
    taskset -cp "$(last_core)" "$BASHPID" > /dev/null
    compare_servers
}
