# shellcheck shell=bash
# Loads data sets and reads their queries. A data set is a folder of bench/datasets, named after its
# main table, with schema.sql, queries.sql and a dataset.sh that defines:
#
#   BYTES_PER_ROW      an upper estimate, from which shared_buffers is sized
#   dataset_rows       prints how many rows to load
#   dataset_load ROWS  fills the table
#   dataset_fetch      optional: gets the data, or says why not and fails

dataset_fetch() { true; }

# in_dataset NAME COMMAND...: runs the command in a subshell that has the data set's definitions.
in_dataset() (
    # shellcheck source=/dev/null
    source "bench/datasets/$1/dataset.sh"
    "${@:2}"
)

# dataset_megabytes ROWS
dataset_megabytes() { echo $(($1 * BYTES_PER_ROW / 1048576 + 1)); }

# show_progress BEFORE NOW TOTAL: on a terminal a line that updates, elsewhere a line for each fifth.
show_progress() {
    local line="    $2 of $3 rows ($(($2 * 100 / $3))%)"
    if [[ -t 1 ]]; then
        printf '\r%s' "$line"
        (($2 < $3)) || echo
    elif (($2 * 5 / $3 > $1 * 5 / $3)); then
        echo "$line"
    fi
}

table_size() { sql -c "SELECT pg_size_pretty(pg_relation_size('$1'))"; }

# load_dataset NAME ROWS
load_dataset() {
    local start=$SECONDS
    step "Loading $1: $2 rows"
    sql -f "bench/datasets/$1/schema.sql"
    in_dataset "$1" dataset_load "$2"
    # Left alone, the planner grants workers by the logarithm of the table's size. With this, each
    # engine's max_parallel_workers_per_gather decides. The checkpoint keeps writes out of the timings.
    sql -c "ALTER TABLE $1 SET (parallel_workers = 1024)" -c 'VACUUM ANALYZE' -c CHECKPOINT
    echo "    $(table_size "$1") loaded and vacuumed in $((SECONDS - start)) s"
}

# Reads every table into shared buffers or, if they do not all fit, into the system's page cache.
prewarm() {
    sql > /dev/null <<'SQL'
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pg_prewarm;
SELECT pg_prewarm(oid, CASE WHEN sum(pg_relation_size(oid)) OVER () < pg_size_bytes(current_setting('shared_buffers'))
                            THEN 'buffer' ELSE 'read' END)
FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i');
SQL
}

# query_names DATASET
query_names() { sed -n 's/^-- name: //p' "bench/datasets/$1/queries.sql"; }

# query_text DATASET NAME
query_text() { awk -v heading="-- name: $2" 'previous == heading; { previous = $0 }' "bench/datasets/$1/queries.sql"; }
