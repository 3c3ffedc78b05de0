# shellcheck shell=bash disable=SC2154
# The table of examples/shards.sql on one shard and on three. All servers are on this machine, and share its cores and devices.

: "${SHARDS_QUERIES:=needle}" "${SHARDS_ENGINES:=stock}"
require_count SHARDS_ROWS "${SHARDS_ROWS:-1}"

declare -A SHARD_QUERIES=(
    [rows]="SELECT * FROM readings WHERE value > 655 AND note LIKE '%ab%' ORDER BY taken_at;"
    [groups]='SELECT sensor, count(*), sum(value) FROM readings WHERE value < 300 GROUP BY sensor ORDER BY sensor;')

# time_on_coordinator NAME ENABLED SHARDS...: the median of the runs after two that warm the shards.
time_on_coordinator() {
    local shard run
    for shard in "${@:3}"; do
        sql -h "$SCRATCH/$shard" -c "ALTER DATABASE postgres SET pg_gpu.enabled = $2"
    done
    for ((run = 0; run < $(setting RUNS 9) + 2; run++)); do
        timed_script "${SHARD_QUERIES[$1]}" "$SCRATCH/shards.$2.answer"
    done | PGHOST=$SCRATCH/coordinator run_timed_script | tail -n +3 | median
}

measure_shards() {
    local rows=${SHARDS_ROWS:-$((rows_of[lineitem] / 10 + 1))} shards shard name stock ours
    mapfile -t shards < <(seq -f shard%g "$1")
    for shard in "${shards[@]}"; do
        start_side_gpu_server "$shard" "shared_buffers=$(buffers_for $((rows / 10000)))"
        sql -h "$SCRATCH/$shard" -c 'SET client_min_messages = warning' -f examples/shard.sql
    done
    start_side_server coordinator
    sql -h "$SCRATCH/coordinator" -v "rows=$rows" -f examples/shards.sql \
        -v "shards=[$(printf '{"host": "%s"}\n' "${shards[@]/#/$SCRATCH/}" | paste -s -d ,)]"
    for shard in "${shards[@]}"; do
        sql -h "$SCRATCH/$shard" -c 'VACUUM ANALYZE readings'
    done
    for name in rows groups; do
        stock=$(time_on_coordinator "$name" off "${shards[@]}")
        ours=$(time_on_coordinator "$name" on "${shards[@]}")
        cmp "$SCRATCH"/shards.{off,on}.answer || record_failure "$phase/$1/$name"
        record_figure "$rows readings on $1 of the shards, $name" "$(calculate '%.1f ms; stock %.1f' "$ours, $stock")"
    done
    for shard in coordinator "${shards[@]}"; do
        remove_side_server "$shard"
    done
}

phase_measure() {
    measure_shards 1
    measure_shards 3
}
