# shellcheck shell=bash
# Loads data sets and reads their queries. A data set is a folder of bench/datasets, named after its
# main table, with schema.sql, queries.sql and a dataset.sh that defines:
#
#   BYTES_PER_ROW      an upper estimate, from which shared_buffers is sized
#   dataset_rows       prints how many rows to load
#   dataset_load ROWS  fills the table
#   dataset_fetch      optional: gets the data, or says why not and fails
#
# extra.sql may hold queries that run only when named, and duckdb.sql those that DuckDB spells differently.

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

# load_in_ranges DATASET ROWS: runs the data set's load.sql for ranges of row numbers, side by side.
load_in_ranges() {
    local rows=$2 slice first loaded=0 inserted
    # Several ranges a core, so that all cores finish together and there is progress to show.
    slice=$((rows / ($(core_count) * 10) + 1))
    for ((first = 1; first <= rows; first += slice)); do
        echo "-v first=$first -v last=$((first + slice - 1 < rows ? first + slice - 1 : rows))"
    done |
        xargs -L 1 -P "$(core_count)" psql -X -v ON_ERROR_STOP=1 -v "rows=$rows" -f "bench/datasets/$1/load.sql" |
        while read -r _ _ inserted; do
            show_progress "$loaded" $((loaded + inserted)) "$rows"
            loaded=$((loaded + inserted))
        done
}

# heap_bytes TABLE: with its partitions.
heap_bytes() {
    sql -c "SELECT coalesce(sum(pg_relation_size(relid)), pg_relation_size('$1')) FROM pg_partition_tree('$1')"
}

heap_pages() { sql -c "SELECT pg_relation_size('$1') / current_setting('block_size')::int"; }

# Runs the statements that it reads, one a line, on all cores.
sql_on_all_cores() { xargs -r -d '\n' -n 1 -P "$(core_count)" psql -XAtq -v ON_ERROR_STOP=1 -c > /dev/null; }

# Reads every table into shared buffers or, if they do not all fit, into the system's page cache.
prewarm() {
    sql <<'SQL' | sql_on_all_cores
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pg_prewarm;
SELECT format('SELECT pg_prewarm(%s, %L, ''main'', %s, %s)', oid, mode, first, least(first + 65536, pages) - 1)
FROM (SELECT oid, pg_relation_size(oid) / current_setting('block_size')::int AS pages,
             CASE WHEN sum(pg_relation_size(oid)) OVER () < pg_size_bytes(current_setting('shared_buffers'))
                  THEN 'buffer' ELSE 'read' END AS mode
      FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')) tables,
     generate_series(0, pages - 1, 65536) first;
SQL
}

# Shared buffers last as long as the checkpointer, through a crash restart too.
prewarm_once() {
    local done_file
    done_file=$SCRATCH/prewarmed.$(sql -c "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'")
    [[ -e $done_file ]] || prewarm
    touch "$done_file"
}

names_in() { [[ ! -e $1 ]] || sed -n 's/^-- name: //p' "$1"; }

# query_names DATASET
query_names() { names_in "bench/datasets/$1/queries.sql"; }

# extra_query_names DATASET
extra_query_names() { names_in "bench/datasets/$1/extra.sql"; }

# query_text DATASET NAME [DIALECT]
query_text() {
    local name files=()
    for name in ${3:+"$3"} queries extra; do
        [[ ! -e bench/datasets/$1/$name.sql ]] || files+=("bench/datasets/$1/$name.sql")
    done
    awk -v heading="-- name: $2" 'previous == heading { print; exit } { previous = $0 }' "${files[@]}"
}
