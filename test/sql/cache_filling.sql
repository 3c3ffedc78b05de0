-- A scan keeps the columns that it read, a later one adds its own, and rows come from the device when they can.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql

-- The table is never vacuumed.
CREATE TABLE items (id int, k int, note text, extra int) WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO items SELECT id, id % 10, 'n' || id % 7, -id FROM generate_series(1, 1800) id;
ANALYZE items;
SELECT heap_pages('items'), cached('items');

-- Counting needs no column but the clause's.
SELECT trace('SELECT count(*) FROM items WHERE k < 5');
SELECT trace('SELECT count(*) FROM items WHERE k < 5');
SELECT cached('items');

-- A handful of matches is fetched from the heap.
SELECT trace('SELECT note FROM items WHERE id <= 3');
SELECT trace('SELECT note FROM items WHERE id <= 3');
SELECT cached('items');

-- Many matches are worth keeping their output for.
SELECT trace('SELECT note FROM items WHERE k < 5');
SELECT trace('SELECT note FROM items WHERE k < 5');
SELECT cached('items');

-- System columns, whole rows and row locks always need the heap.
SELECT trace(query) || ': ' || query FROM lines($$
    SELECT ctid, extra FROM items WHERE k < 5
    SELECT xmin FROM items WHERE k < 5
    SELECT items FROM items WHERE k < 5
    SELECT id FROM items WHERE k < 5 FOR UPDATE
$$) query;
SELECT cached('items');

-- A host clause reads its columns from the device's rows.
SELECT trace('SELECT id FROM items WHERE k < 5 AND on_host(note) = ''n1''');

-- A refilled page gets every cached column, not only those of the scan that refills it.
UPDATE items SET note = 'new' WHERE id = 1;
SELECT trace('SELECT count(*) FROM items WHERE k < 5');
SELECT trace('SELECT id, note FROM items WHERE k < 5');

-- By hand.
SELECT gpu_cache_drop('items');
SELECT cached('items');
SELECT load('items', '{extra}');
SELECT cached('items');
SELECT load('items');
SELECT cached('items');
SELECT counters() AS mark \gset
SELECT trace('SELECT * FROM items WHERE k < 5');
SELECT counted(:'mark', 'pages_resident'), counted(:'mark', 'pages_streamed'), counted(:'mark', 'rows_scanned');

-- A fill that ends early, at a limit or an error, leaves only whole pages behind.
SET pg_gpu.chunk_size = '64kB';
SELECT gpu_cache_drop('items');
SELECT id FROM items WHERE k < 5 LIMIT 1 OFFSET 200;
SELECT trace('SELECT id FROM items WHERE k < 5') ~ '^(resident \d+, )?not cached (\d+), kept \2$';
SELECT trace('SELECT id FROM items WHERE k < 5');
SELECT gpu_cache_drop('items');
SELECT id FROM items WHERE 1 / (id - 900) < 5;
SELECT trace('SELECT id FROM items WHERE id > 0') ~ '^(resident \d+, )?not cached (\d+), kept \2$';
SELECT id FROM items WHERE 1 / (id - 900) < 5;
SELECT trace('SELECT id FROM items WHERE id > 0');

CREATE TABLE empty (id int);
SELECT load('empty'), cached('empty');
INSERT INTO empty VALUES (1);
SELECT trace('SELECT id FROM empty WHERE id > 0');
