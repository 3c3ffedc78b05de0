# shellcheck shell=bash disable=SC2034
# DuckDB's command-line program, DUCKDB, on its own copy of the tables and by its own timer.

BASELINES=stock
ENGINE_RUNS=3

duckdb_sql() { "${DUCKDB:-duckdb}" -init /dev/null -batch -bail -list -noheader -nullvalue '\N' "$SCRATCH/tables.duckdb"; }

engine_is_available() {
    has_command "${DUCKDB:-duckdb}" && return
    echo "DuckDB is left out: there is no program '${DUCKDB:-duckdb}'. Set DUCKDB to include it."
    return 1
}

# copy_to_duckdb TABLE: through CSV files that all cores write and read. char(n) loses its padding.
copy_to_duckdb() {
    local folder=$CLUSTER/csv values types range file=0
    IFS='|' read -r values types <<< "$(sql <<SQL
SELECT string_agg(attname || CASE atttypid WHEN 'bpchar'::regtype THEN '::text' ELSE '' END, ', ' ORDER BY attnum),
       string_agg(format('%L: %L', attname, replace(format_type(atttypid, atttypmod), 'jsonb', 'json')), ', '
                  ORDER BY attnum)
FROM pg_attribute WHERE attrelid = '$1'::regclass AND attnum > 0
SQL
    )"
    give_to_server_user "$folder"
    page_ranges "$(heap_pages "$1")" | while read -r range; do
        echo "COPY (SELECT $values FROM $1 WHERE $range) TO '$folder/$((1000 + file++)).csv' (FORMAT csv)"
    done | sql_on_all_cores
    duckdb_sql <<< "CREATE OR REPLACE TABLE $1 AS
        FROM read_csv('$folder/*.csv', columns = {$types}, auto_detect = false, header = false, quote = '\"', escape = '\"');"
    rm -r "$folder"
}

engine_prepare() {
    local start=$SECONDS table
    record_note "DuckDB $(duckdb_sql <<< 'SELECT version();')"
    [[ ! -e $SCRATCH/$1.in_duckdb ]] || return 0
    while read -r table; do
        copy_to_duckdb "$table"
    done < <(awk '/^CREATE TABLE/ { print $3 }' "bench/datasets/$1/schema.sql")
    touch "$SCRATCH/$1.in_duckdb"
    echo "    $1 copied to DuckDB in $((SECONDS - start)) s"
}

engine_query() { query_text "$1" "$2" duckdb; }

engine_explain() { true; }

engine_planned_processes() { echo "$PROCESS_LIMIT"; }

# A new process has read nothing yet, so even a single run follows a warm-up. The timer counts whole milliseconds.
engine_run() {
    local run
    {
        printf '%s\n' "SET threads = $PROCESS_LIMIT;" '.timer on'
        for ((run = $2 > 1 ? 1 : 0; run <= $2; run++)); do
            printf '%s\n' ".output '$3/$run'" "$1"
        done
    } | duckdb_sql | awk '$1 == "Run" && $4 == "real" { print ($5 > 0 ? $5 * 1000 : 0.5) }'
}

# Its averages are doubles, and it has no char(n).
engine_normalize() {
    awk -F '|' -v 'OFS=|' '{
        for (i = 1; i <= NF; i++) {
            sub(/ +$/, "", $i)
            if ($i ~ /^-?[0-9]+\.[0-9]+$/)
                $i = sprintf("%.12g", $i)
        }
        print
    }'
}
