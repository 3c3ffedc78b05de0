-- Parallel GpuScan: the processes share the pages, each of which is scanned once.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE items WITH (parallel_workers = 2) AS SELECT id, id % 10 AS k FROM generate_series(1, 20000) id;
CREATE TABLE parted (LIKE items) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE items;
ANALYZE items, parted;

SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET pg_gpu.enable_cache = off;

CREATE FUNCTION check_parallel(queries text, expected placement) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT CASE WHEN EXISTS (SELECT FROM gpu_scans(query, 'COSTS off') node WHERE (node -> 'Parallel Aware')::bool)
                THEN check_query(query, expected) ELSE 'FAILED, not parallel' END || ': ' || query
    FROM lines(queries) query
$$;

SELECT check_parallel($$
    SELECT * FROM items WHERE k = 3 ORDER BY id
    SELECT * FROM parted WHERE k = 3 ORDER BY id
    SELECT * FROM items WHERE 1 / (id - 15000) = 0
$$, 'decided');
SELECT check_parallel($$
    SELECT * FROM items WHERE k = 3 AND on_host(id) > 100 ORDER BY id
    SELECT * FROM items WHERE k = (SELECT 3) ORDER BY id
$$, 'offloaded');

-- The workers alone do the work here, so the figures can only be theirs.
SET parallel_leader_participation = off;
\set query 'SELECT * FROM items WHERE k = 3'
SELECT check_query(:'query' || ' ORDER BY id');
SELECT (node -> 'Pages Streamed')::int = pg_relation_size('items') / 8192, node -> 'Rows Removed by Device Filter'
FROM gpu_scans(:'query') node;
SELECT count(*) FROM (:query LIMIT 5) first_rows;
RESET parallel_leader_participation;

SET plan_cache_mode = force_generic_plan;
PREPARE parallel(int) AS SELECT id FROM items WHERE id % 9000 = $1 ORDER BY id;
EXECUTE parallel(1);
SELECT node -> 'Parallel Aware' FROM gpu_scans('EXECUTE parallel(1)') node;

-- A rescan of the Gather starts the shared scan again.
SET enable_material = off;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SELECT check_parallel($$
    SELECT * FROM (VALUES (1), (2)) v (n) LEFT JOIN (SELECT id FROM items WHERE k = 3 ORDER BY id OFFSET 0) i ON true
$$, 'decided');

-- With no worker to be had, the leader scans everything.
SET max_parallel_workers = 0;
SELECT check_parallel(:'query', 'decided');
