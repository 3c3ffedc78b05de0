# shellcheck shell=bash
# A query each second, while BULK_LOADERS sessions COPY into other tables as fast as they can.

writer_phase needle,q6 8
: "${BULK_LOADERS:=$((($(core_count) + 3) / 4))}"
require_count BULK_LOADERS "$BULK_LOADERS"

start_loaders() {
    start_writer bench/pgbench/bulk_load.sql "--client=$BULK_LOADERS" "--define=file='$CLUSTER/bulk.copy'"
}

phase_measure() {
    local loader
    sql -c 'CREATE SCHEMA bulk' -c "COPY (SELECT * FROM lineitem LIMIT 100000) TO '$CLUSTER/bulk.copy'"
    for ((loader = 0; loader < BULK_LOADERS; loader++)); do
        echo "CREATE TABLE bulk.loader_$loader (LIKE lineitem);"
    done | sql
    beside_writers start_loaders measure_series
    drop_copy bulk
}
