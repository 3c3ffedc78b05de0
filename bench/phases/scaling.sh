# shellcheck shell=bash disable=SC2034,SC2154
# How time and cache memory grow from a tenth of lineitem to all of it.

: "${SCALING_QUERIES:=${QUERIES:-lineitem}}"
SCALING_ENGINES=gpu_resident
REUSED_ENGINES+=" gpu_resident"

phase_megabytes() { lineitem_megabytes $((rows_of[lineitem] / 10)); }

measure_tenth() {
    ANSWERS_OF=tenth
    measure_engines
}

# Gives both tables the columns that either has, since earlier phases added some and dropped others.
# Very small tables have none yet.
match_cached_columns() {
    sql > /dev/null <<'SQL'
SELECT coalesce(array_agg(DISTINCT name), '{l_orderkey}') AS columns FROM pg_stat_gpu_cache, unnest(columns) name
WHERE relid IN ('lineitem'::regclass, 'tenth.lineitem'::regclass) \gset
SELECT gpu_cache_load('lineitem', :'columns'), gpu_cache_load('tenth.lineitem', :'columns');
SQL
}

phase_measure() {
    local name whole tenth datasets=(lineitem)
    [[ -v rows_of[lineitem] ]] || return 0
    sql -c 'CREATE SCHEMA tenth' -c 'CREATE TABLE tenth.lineitem (LIKE lineitem) WITH (parallel_workers = 1024)'
    fill_copy tenth $((($(heap_pages lineitem) + 9) / 10))
    measure_engines
    in_schema tenth measure_tenth
    for name in $(selected_queries lineitem); do
        whole=$(recorded_ms lineitem gpu_resident "$name") || continue
        tenth=$(recorded_ms tenth.lineitem gpu_resident "$name") || continue
        record_figure "\`$name\`, time for ten times the rows" "$(calculate %.2f× "$whole / $tenth")"
    done
    match_cached_columns
    record_figure "Cache memory for ten times the rows" \
        "$(calculate %.2f× "$(cache_total bytes lineitem) / $(cache_total bytes tenth.lineitem)")"
    drop_copy tenth
}
