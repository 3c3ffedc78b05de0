-- The processes of a parallel scan fill the cache together, and share resident and stale pages without overlap.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql

-- Enough pages for more than one process to get resident ones.
CALL create_pages('items', 4500);
ALTER TABLE items SET (parallel_workers = 2);
ANALYZE items;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET pg_gpu.chunk_size = '2MB';
\set query 'SELECT * FROM items WHERE k = 3 AND on_host(id) > 0 ORDER BY id'
\set is_parallel 'SELECT node -> ''Parallel Aware'' FROM gpu_scans(:''query'', ''COSTS off'') node;'

:is_parallel
SELECT trace(:'query');
:is_parallel
SELECT trace(:'query');
UPDATE items SET k = 3 WHERE id % 10000 = 1;
SELECT trace(:'query');

SET parallel_leader_participation = off;
DELETE FROM items WHERE id % 10000 = 503;
SELECT trace(:'query');
SELECT trace('SELECT count(*), sum(id) FROM items WHERE k < 5');
SELECT count(*) FROM (SELECT * FROM items WHERE k = 3 AND on_host(id) > 0 LIMIT 5) first_rows;

-- Workers see the leader's own writes.
BEGIN;
DELETE FROM items WHERE id = 50003;
SELECT trace(:'query');
ROLLBACK;
SELECT load('items');

-- A rescan of the Gather, and a Gather that gets no worker.
RESET parallel_leader_participation;
SET enable_material = off;
SELECT check_resident(format('SELECT * FROM (VALUES (1), (2)) v (n) LEFT JOIN (%s OFFSET 0) i ON true', :'query'));
SET max_parallel_workers = 0;
SELECT trace(:'query');
RESET max_parallel_workers;

-- Many rows that lie together, after pages that give none, still come back in large chunks.
CREATE TABLE recent WITH (parallel_workers = 2) AS SELECT id, repeat('x', 1000) AS body FROM generate_series(1, 70000) id;
VACUUM ANALYZE recent;
SELECT load('recent') > 0 AS is_loaded;
\set query 'SELECT * FROM recent WHERE id > 45000'
:is_parallel
SELECT figure(:'query', 'Chunks') < 120 AS has_few_chunks;
