-- Resident and streamed pages give their rows in heap order, to cursors, limits, rescans and large results.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql
\i :srcdir/sql/include/walk.sql

-- Segments that interleave: every seventh page is refilled, and then others go stale.
CALL create_pages('items', 300);
SET pg_gpu.chunk_size = '512kB';
SELECT load('items');
UPDATE items SET k = 3 WHERE id % (7 * 22) = 1;
SELECT load('items');
UPDATE items SET k = 3 WHERE id % (50 * 22) = 30;
SELECT trace('SELECT * FROM items WHERE k <> 4');
SELECT trace('SELECT * FROM items WHERE k <> 4');

-- This transaction's own pages stay streamed, the first and the last among them.
BEGIN;
UPDATE items SET k = 3 WHERE id IN (2, 3000, 3030, 6600);
INSERT INTO items VALUES (7000, 3);
SELECT trace('SELECT * FROM items WHERE k <> 4');
SELECT trace(query) ~ '^resident \d+' FROM lines($$
    SELECT * FROM items WHERE k = 3 LIMIT 1
    SELECT * FROM items WHERE k = 3 LIMIT 20 OFFSET 290
    SELECT * FROM items WHERE id > 6590 LIMIT 11
    SELECT id FROM items WHERE 100 / (id - 3100) <= 0 LIMIT 3098
$$) query;
SELECT counters() AS mark \gset
SELECT summary(check_query(format('SELECT walk(''SCROLL'', %L)', query), 'anywhere')) FROM lines($$
    SELECT id FROM items WHERE k = 3
    SELECT id, ctid FROM items WHERE id < 5 OR id > 6590
    SELECT id FROM items WHERE k < 4 AND on_host(id) % 4 = 0
$$) query;
SELECT counted(:'mark', 'pages_resident') > 0, counted(:'mark', 'fallbacks');
COMMIT;
SELECT load('items');

-- Rows before an error are delivered first, and undecided rows keep their places.
BEGIN;
DECLARE failing CURSOR FOR SELECT id FROM items WHERE id BETWEEN 44 AND 50 AND 10 / (id - 46) < 0;
FETCH 2 FROM failing;
FETCH 1 FROM failing;
ROLLBACK;
SELECT check_resident('SELECT * FROM items WHERE CASE WHEN k = 3 THEN id * 1e36 * 1000 > 5e42 ELSE k < 5 END');

-- Rescans, and two scans of one table at once.
SELECT split_part(check_resident(query), ',', 1) FROM lines($$
    SELECT n, (SELECT array_agg(id) FROM items WHERE k = n AND id < 100) FROM generate_series(1, 5) n
    SELECT n, (SELECT id FROM items WHERE id > n * 1000 LIMIT 1) FROM generate_series(1, 7) n
    SELECT a.id, b.k FROM items a JOIN items b ON a.id = b.id + 1 WHERE a.k = 1 AND b.id < 500 ORDER BY 1
$$) query;

-- A cursor keeps its rows when its pages change, are refilled and are dropped, and past its transaction.
BEGIN;
DECLARE held CURSOR WITH HOLD FOR SELECT * FROM items WHERE id % 1000 = 0;
FETCH 1 FROM held;
DELETE FROM items WHERE id = 6000;
SELECT gpu_cache_drop('items');
SELECT load('items');
FETCH 2 FROM held;
COMMIT;
FETCH ALL FROM held;
CLOSE held;

-- A result of 14 MB, which the planner takes for a small one, is more than a chunk holds.
RESET pg_gpu.chunk_size;
CREATE TABLE large WITH (autovacuum_enabled = off) AS
SELECT id, repeat(md5(id::text), 30) AS body FROM generate_series(1, 15000) id;
SELECT load('large') = heap_pages('large');
SELECT check_resident(format('SELECT id, md5(body) FROM large WHERE %s', clause))
FROM unnest('{id > 0, id * 0 = 0, id / 10000 = 1}'::text[]) clause;
