# shellcheck shell=bash
# Starts the server for measurements, and reads what it says of its device and its cache.

# launch_measured_server SHARED_BUFFERS [SETTING=VALUE...]: SHARED_BUFFERS may be "default".
launch_measured_server() {
    local buffers=() workers=$(($(core_count) + 8))
    [[ $1 == default ]] || buffers=("shared_buffers=$1")
    # The spare workers cover the two that pg_gpu takes, and the locks cover every process in every partition.
    # No vacuum or checkpoint may start by itself in the middle of a timing.
    launch_cluster "max_worker_processes=$workers" "max_parallel_workers=$workers" autovacuum=off \
        checkpoint_timeout=1d max_wal_size=16GB wal_buffers=64MB full_page_writes=off synchronous_commit=off \
        max_locks_per_transaction=512 "${buffers[@]}" "${@:2}"
}

# Those that this script may use, one a line.
list_cores() {
    taskset -cp $$ | sed 's/.*: //' | tr , '\n' | awk -F - '{ for (core = $1; core <= $NF; core++) print core }'
}

last_core() { list_cores | tail -n 1; }

# buffers_for MEGABYTES: a shared_buffers that holds tables of this size.
buffers_for() { echo "$(($1 + 256))MB"; }

# Prints such as "38.6 GB/s", or nothing for the CPU device.
device_bandwidth() {
    sql -c "SELECT value FROM gpu_info() WHERE attribute = 'host-to-device bandwidth' ORDER BY device_id LIMIT 1"
}

# device_total COLUMN
device_total() { sql -c "SELECT sum($1) FROM pg_stat_gpu"; }

# cache_total COLUMN TABLE
cache_total() { sql -c "SELECT coalesce(sum($1), 0) FROM pg_stat_gpu_cache WHERE relid = '$2'::regclass"; }

cache_contents() { sql -c 'SELECT sum(pages_resident), sum(cardinality(columns)) FROM pg_stat_gpu_cache'; }

DROP_CACHE="SELECT gpu_cache_drop(oid) FROM pg_class WHERE relkind IN ('r', 'p') AND NOT relispartition
    AND relnamespace::regnamespace::name = ANY (current_schemas(false));"

drop_cache() { sql -c "$DROP_CACHE" > /dev/null; }

# watch_service_memory PID FILE: until killed, keeps the process's peak RssAnon in FILE, in kB.
# The kernel's own peak, VmHWM, would count the shared buffers that the service maps.
watch_service_memory() {
    local peak=0 now
    while now=$(awk '$1 == "RssAnon:" { print $2 }' "/proc/$1/status" 2> /dev/null); do
        if ((now > peak)); then
            peak=$now
            echo "$peak" >> "$2"
        fi
        sleep 0.25
    done
}
