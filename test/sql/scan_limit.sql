-- LIMIT stops the scan early, and leaves nothing behind.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/pins.sql

CREATE TABLE items WITH (fillfactor = 10, autovacuum_enabled = off) AS
SELECT id, id % 10 AS k FROM generate_series(1, 20000) id;

SELECT check_queries($$
    SELECT id FROM items WHERE k = 3 LIMIT 1
    SELECT id FROM items WHERE k = 3 LIMIT 50 OFFSET 100
    SELECT id FROM items WHERE id > 19998 LIMIT 5
$$);

-- A row beyond the limit raises nothing, though the device has seen it.
SELECT check_queries($$
    SELECT id FROM items WHERE 100 / (id - 6) < 0 LIMIT 5
    SELECT id FROM items WHERE 100 / (id - 6) < 0 LIMIT 6
$$, 'offloaded');

SET pg_gpu.enable_cache = off;
SELECT figure('SELECT id FROM items WHERE k = 3 LIMIT 1', 'Chunks') * 10
       < figure('SELECT id FROM items WHERE k = 3', 'Chunks') AS stops_early;
SELECT figure('SELECT id FROM items WHERE k = 3 LIMIT 0', 'Actual Rows');

BEGIN;
SELECT id FROM items WHERE k = 3 LIMIT 2;
SELECT pinned_pages('items');
COMMIT;
