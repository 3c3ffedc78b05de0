# shellcheck shell=bash disable=SC2154
# lineitem's rows in PARTITIONS ranges of l_shipdate, of which needle can prune none.

: "${PARTITIONS:=365}" "${PARTITIONS_QUERIES:=needle}" "${PARTITIONS_ENGINES:=stock gpu_resident}"
require_count PARTITIONS "$PARTITIONS"

phase_megabytes() { echo $(($(lineitem_megabytes "${rows_of[lineitem]}") + PARTITIONS / 8)); }

phase_prepare() {
    sql -v "count=$PARTITIONS" <<'SQL'
CREATE SCHEMA partitioned;
CREATE TABLE partitioned.lineitem (LIKE lineitem) PARTITION BY RANGE (l_shipdate);
BEGIN;
SELECT format('CREATE TABLE partitioned.lineitem_%s PARTITION OF partitioned.lineitem FOR VALUES FROM (%L) TO (%L)
               WITH (parallel_workers = 1024)',
              n, date '1992-01-02' + 2526 * n / :count, date '1992-01-02' + 2526 * (n + 1) / :count)
FROM generate_series(0, :count - 1) n \gexec
COMMIT;
SQL
    fill_copy partitioned "$(heap_pages lineitem)"
}

phase_measure() {
    record_note "$PARTITIONS partitions"
    in_schema partitioned measure_engines
    drop_copy partitioned
}
