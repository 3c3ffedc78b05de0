# shellcheck shell=bash
# The flights by airport, against the best run of stock: on a table this small, all cores may not be the fastest.

: "${SMALL_TABLE_QUERIES:=worst_airports}" "${SMALL_TABLE_ENGINES:=gpu_resident}"

# stock_times QUERY PROCESSES
stock_times() (
    use_engine stock "$2"
    mkdir -p "$SCRATCH/stock"
    engine_run "$1" 4 "$SCRATCH/stock"
)

phase_measure() {
    local name processes ms best cores
    cores=$(core_count)
    measure_engines
    for name in $(selected_queries flights); do
        best=
        for ((processes = 1; processes < 2 * cores; processes *= 2)); do
            ms=$(stock_times "$(query_text flights "$name")" "$(min "$processes" "$cores")" | lowest)
            record_figure "\`$name\`, stock ($(min "$processes" "$cores")), best run" "$(calculate '%.1f ms' "$ms")"
            best=$(printf '%s\n' "$ms" "${best:-$ms}" | lowest)
        done
        ms=$(recorded_ms flights gpu_resident "$name")
        record_figure "\`$name\`, gpu_resident against the best of those" "$(calculate %.1f× "$best / $ms")"
    done
}
