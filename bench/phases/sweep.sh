# shellcheck shell=bash disable=SC2154
# Whether pg_gpu at default settings is ever slower than stock: tables of many shapes and sizes, with filters from one
# row to all. Every case is kept in PHASE.tsv.

: "${SWEEP_QUERIES:=needle}" "${SWEEP_ENGINES:=stock}" "${SWEEP_JOBS:=$((($(core_count) + 3) / 4))}"
require_count SWEEP_JOBS "$SWEEP_JOBS"
ALL_SHAPES="narrow partitioned wide toasted"
read -ra shapes <<< "$(list_setting SWEEP_SHAPES "$ALL_SHAPES")"
require_among SWEEP_SHAPES "$ALL_SHAPES" "${shapes[@]}"

sweep_rows() { echo "${SWEEP_ROWS:-${rows_of[lineitem]}}"; }

phase_megabytes() { echo $(($(sweep_rows) / 4000)); }

# Otherwise a repeated LIMIT would start where it last stopped, at its match, and so measure nothing.
in_sweep() {
    PGOPTIONS="${PGOPTIONS:-} -c search_path=${schema:-sweep},sweep,public -c client_min_messages=warning \
        -c synchronize_seqscans=off" sql "$@"
}

# Each of these steps takes SHAPE ROWS INDEXES...
make_table() { in_sweep -c "CREATE SCHEMA $schema" -c "CALL make_table('$1', $2)"; }

vacuum_table() { in_sweep -c 'VACUUM ANALYZE swept'; }

measure_table() {
    local indexes
    for indexes in "${@:3}"; do
        in_sweep -c 'DROP INDEX IF EXISTS swept_index'
        [[ $indexes != btree ]] || in_sweep -c 'CREATE INDEX swept_index ON swept (k)'
        [[ $indexes != brin ]] || in_sweep -c 'CREATE INDEX swept_index ON swept USING brin (at)'
        in_sweep -c "CALL measure_all('$1', $2, '$indexes', $(setting RUNS 3))"
        in_sweep -c 'COPY results TO STDOUT (HEADER)' > "$SCRATCH/$schema"
        mv "$SCRATCH/$schema" "$LOGS/$phase.tsv"
    done
    in_sweep -c 'DROP TABLE swept' -c "DROP SCHEMA $schema"
    echo "    $1, $2 rows: measured $SECONDS s into the run"
}

# A line of arguments for each table.
list_tables() {
    local size most
    most=$(sweep_rows)
    echo narrow "$most" none btree brin
    echo partitioned "$most" none
    for ((size = 1000; size < most; size *= 10)); do
        echo narrow "$size" none btree brin
    done
    echo wide $((most / 10 + 1)) none btree brin
    echo toasted $((most / 100 + 1)) none
}

# Those few that show what copying pages changes.
list_streamed_tables() {
    echo narrow "$(sweep_rows)" none brin
    echo wide $(($(sweep_rows) / 10 + 1)) none brin
}

# sweep_job STEP: takes each table that no other job has.
sweep_job() {
    local table schema
    while read -ra table; do
        contains "${table[0]}" "${shapes[@]}" || continue
        schema=sweep_${table[0]}_${table[1]}
        mkdir "$SCRATCH/$phase.$1.$schema" 2> /dev/null || continue
        "$1" "${table[@]}" < /dev/null
    done < <(list_tables)
}

# sweep_tables STEP
sweep_tables() {
    local job pids=()
    for ((job = 0; job < SWEEP_JOBS; job++)); do
        sweep_job "$1" &
        pids+=($!)
    done
    for job in "${pids[@]}"; do
        wait "$job" || record_failure "$phase/$1"
    done
    echo "    $1: done $SECONDS s into the run"
}

# No table is measured until all are made, since a running writer keeps later pages from being cached.
phase_prepare() {
    sql -c 'CREATE SCHEMA sweep'
    in_sweep -f bench/sweep.sql
    sweep_tables make_table
    sweep_tables vacuum_table
}

phase_measure() {
    local name value
    sweep_tables measure_table
    in_sweep -c 'COPY results TO STDOUT (HEADER)' > "$LOGS/$phase.tsv"
    while IFS='|' read -r name value; do
        record_figure "$name" "$value"
    done < <(in_sweep <<'SQL'
SELECT 'Cases, and those offloaded when resident', count(*) || ', ' || count(*) FILTER (WHERE resident_node <> 'stock') FROM results;
SELECT format('Over %s times, %s', bound, state), format('%s; the worst is %s', count(*) FILTER (WHERE ratio > bound), round(max(ratio)::numeric, 2))
FROM ratios GROUP BY state, bound ORDER BY state;
SELECT name || ', ' || state, format('%s ms against %s, plan: %s', round(ms::numeric, 3), round(base::numeric, 3), node)
FROM ratios WHERE ratio > bound ORDER BY ratio DESC LIMIT 20;
SQL
    )
    [[ $(in_sweep -c 'SELECT bool_and(is_right) FROM results') == t ]] || record_failure "$phase/answers"
    in_sweep -c 'DROP SCHEMA sweep CASCADE'
}
