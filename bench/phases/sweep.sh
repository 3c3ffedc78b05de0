# shellcheck shell=bash disable=SC2154
# Whether pg_gpu at default settings is ever slower than stock: tables of many shapes and sizes, up to as many rows as
# lineitem has, with filters from one row to all. Every case is kept in PHASE.tsv.

: "${SWEEP_QUERIES:=needle}" "${SWEEP_ENGINES:=stock}"

phase_megabytes() { echo $((rows_of[lineitem] / 10000)); }

in_sweep() { PGOPTIONS="${PGOPTIONS:-} -c search_path=sweep,public -c client_min_messages=warning" sql "$@"; }

# sweep_table SHAPE ROWS INDEXES...
sweep_table() {
    local indexes
    echo "    $1, $2 rows, $SECONDS s into the run"
    in_sweep -c "CALL make_table('$1', $2)" -c 'VACUUM ANALYZE swept'
    for indexes in "${@:3}"; do
        in_sweep -c 'DROP INDEX IF EXISTS swept_index'
        [[ $indexes != btree ]] || in_sweep -c 'CREATE INDEX swept_index ON swept (k)'
        [[ $indexes != brin ]] || in_sweep -c 'CREATE INDEX swept_index ON swept USING brin (at)'
        in_sweep -c "CALL measure_all('$1', $2, '$indexes', $(setting RUNS 3))"
    done
}

sweep_tables() {
    local size most=${rows_of[lineitem]}
    for ((size = 1000; size < most; size *= 10)); do
        sweep_table narrow "$size" none btree brin
    done
    sweep_table narrow "$most" none btree brin
    sweep_table wide $((most / 10 + 1)) none btree brin
    sweep_table toasted $((most / 100 + 1)) none
    sweep_table partitioned "$most" none
}

phase_measure() {
    local name value
    sql -c 'CREATE SCHEMA sweep'
    in_sweep -f bench/sweep.sql
    sweep_tables
    in_sweep -c 'COPY results TO STDOUT (HEADER)' > "$LOGS/$phase.tsv"
    while IFS='|' read -r name value; do
        record_figure "$name" "$value"
    done < <(in_sweep <<'SQL'
SELECT 'Cases, and those offloaded when resident', count(*) || ', ' || count(*) FILTER (WHERE plan <> 'stock') FROM results;
SELECT format('Over %s times, %s', bound, state), format('%s; the worst is %s', count(*) FILTER (WHERE ratio > bound), round(max(ratio)::numeric, 2))
FROM ratios GROUP BY state, bound ORDER BY state;
SELECT name || ', ' || state, format('%s ms against %s', round(ms::numeric, 3), round(base::numeric, 3))
FROM ratios WHERE ratio > bound ORDER BY ratio DESC LIMIT 20;
SQL
    )
    [[ $(in_sweep -c 'SELECT bool_and(is_right) FROM results') == t ]] || record_failure "$phase/answers"
    in_sweep -c 'DROP TABLE swept' -c 'DROP SCHEMA sweep CASCADE'
}
