-- Chunk sizes and the two ways of feeding change how pages travel, never the rows.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/pins.sql

CREATE TABLE items (id int, k int) WITH (fillfactor = 20, autovacuum_enabled = off);
INSERT INTO items SELECT id, id % 10 AS k FROM generate_series(1, 4500) id;
SELECT pg_relation_size('items') / 8192 AS pages;
\set query 'SELECT id FROM items WHERE k = 3'

SELECT size, check_query(:'query')
FROM unnest('{8kB, 24kB, 800kB, 8MB, 32MB}'::text[]) size, set_config('pg_gpu.chunk_size', size, true);

-- No chunk is larger than the setting.
SET pg_gpu.enable_cache = off;
SELECT figure(:'query', 'Chunks', '{"pg_gpu.chunk_size": "8kB"}');
SELECT figure(:'query', 'Chunks', '{"pg_gpu.chunk_size": "80kB"}') BETWEEN 10 AND 20;
SELECT figure(:'query', 'Chunks', '{"pg_gpu.chunk_size": "8MB"}') < 10;

SELECT figure(:'query', 'Pages Read in Place', '{"pg_gpu.read_in_place": "off"}');
SELECT figure(:'query', 'Pages Read in Place', '{"pg_gpu.read_in_place": "on"}');

-- A temporary table's pages are not in shared buffers.
CREATE TEMPORARY TABLE private AS TABLE items;
SET pg_gpu.read_in_place = on;
SELECT figure('SELECT id FROM private WHERE k = 3', 'Pages Read in Place');

-- An error gives up the pins of chunks in flight, and the next scan is not confused by their results.
BEGIN;
SELECT summary(check_filter('items', format(clause, n), 'offloaded'))
FROM generate_series(1, 4500, 150) n, unnest('{1 / (id - %s) = 0, id > %s}'::text[]) clause;
SELECT pinned_pages('items');
COMMIT;
