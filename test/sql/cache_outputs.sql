-- The rows that a resident scan returns: strings of every length, and many rows into a large hash join.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql

CREATE TABLE strings (id int, packed text, plain text, fixed name);
ALTER TABLE strings ALTER plain SET STORAGE PLAIN;
INSERT INTO strings SELECT id, s, s, s FROM generate_series(0, 299) id, left(repeat(md5(id::text), 10), id) s;
ANALYZE strings;
SELECT load('strings') > 0;
SELECT check_resident('SELECT *, pg_column_size(packed), pg_column_size(plain) FROM strings WHERE id >= 0');

-- The scan prefetches from the join's table, which a rescan replaces and workers share.
CREATE TABLE facts AS SELECT id, nullif(id * 7 % 50000, 14) AS k FROM generate_series(1, 100000) id;
CREATE TABLE names AS SELECT k::bigint, k % 11 AS v FROM generate_series(1, 40000) k;
ANALYZE facts, names;
SELECT load('facts') > 0, load('names') > 0;
SET work_mem = '64MB';
SET pg_gpu.enable_join_filter = off;
SET enable_mergejoin = off;
SET enable_nestloop = off;
\set join 'SELECT count(v), sum(id * v) FROM facts LEFT JOIN names USING (k) WHERE id > 5'
SELECT explained(:'join', 'ANALYZE') ~ 'Hash Left Join.*GpuScan.*Buckets: 65536 +Batches: 1 ';
SELECT check_resident(:'join');
SELECT check_resident($$
    SELECT (SELECT sum(id * v) FROM facts JOIN names USING (k) WHERE id > 5 AND v + k > low) FROM generate_series(1, 3) low $$);
SELECT check_resident(:'join', '{"work_mem": "256kB"}');
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT explained(:'join', 'COSTS off') ~ 'Parallel Hash Left Join.*Parallel Custom Scan \(GpuScan\)';
SELECT check_resident(:'join');
