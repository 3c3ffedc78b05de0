# shellcheck shell=bash
# The size in the cache of all of lineitem's columns, against its heap.

: "${ALL_COLUMNS_QUERIES:=lineitem}"

phase_measure() {
    local ms bytes heap
    drop_cache
    ms=$(timed_script "SELECT gpu_cache_load('lineitem');" /dev/null | run_timed_script)
    bytes=$(cache_total bytes lineitem)
    heap=$(heap_bytes lineitem)
    record_figure "Time of \`gpu_cache_load\`" "$(calculate '%.1f s' "$ms / 1000")"
    record_figure "Columns resident" \
        "$(sql -c "SELECT max(cardinality(columns)) FROM pg_stat_gpu_cache WHERE relid = 'lineitem'::regclass")"
    record_figure "Pages resident" "$(cache_total pages_resident lineitem) of $(heap_pages lineitem)"
    record_figure "Size in the cache" \
        "$(calculate '%.0f MB, %.1f%% of a heap of %.0f MB' "$bytes / 2^20, 100 * $bytes / $heap, $heap / 2^20")"
    drop_cache
}
