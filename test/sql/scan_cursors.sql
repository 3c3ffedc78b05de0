-- Cursors are offloaded, move in both directions, and hold no pins while they are suspended.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/pins.sql
\i :srcdir/sql/include/walk.sql

CREATE TABLE items WITH (autovacuum_enabled = off) AS SELECT id, id % 10 AS k FROM generate_series(1, 5000) id;

SELECT counters() AS mark \gset
SELECT options, check_query(format('SELECT walk(%L, %L)', options, query), 'anywhere'),
       check_placement(format('DECLARE c %s CURSOR FOR %s', options, query), 'offloaded')
FROM unnest(ARRAY['', 'SCROLL']) options, lines($$
    SELECT id FROM items WHERE k = 3
    SELECT id, ctid FROM items WHERE id < 5 OR id > 4990
    SELECT id FROM items WHERE k < 3 AND on_host(id) % 4 = 0
    SELECT id FROM items WHERE id * 1e36 * 1000 > 4e42
    SELECT id FROM items WHERE k = 3 LIMIT 300
$$) query ORDER BY options;
SELECT offloaded_since(:'mark');

SET pg_gpu.enable_cache = off;
SELECT counters() AS mark \gset
BEGIN;
DECLARE suspended CURSOR FOR SELECT id FROM items WHERE k = 3;
FETCH 2 FROM suspended;
SELECT pinned_pages('items');

-- It keeps its snapshot, and outlives a subtransaction that fetched from it or failed beside it.
DELETE FROM items WHERE id > 30 AND id < 4980;
SAVEPOINT beside;
MOVE 200 FROM suspended;
SELECT id FROM items WHERE 1 / (k - 3) > 0;
ROLLBACK TO beside;
FETCH 2 FROM suspended;
MOVE 200 FROM suspended;
FETCH 1 FROM suspended;
SELECT pinned_pages('items');
ROLLBACK;
SELECT offloaded_since(:'mark');

-- Rows before an error are delivered first.
BEGIN;
DECLARE failing CURSOR FOR SELECT id FROM items WHERE 10 / (id - 3) < 0;
FETCH 2 FROM failing;
FETCH 1 FROM failing;
ROLLBACK;

-- A set-returning SQL function is suspended between rows too.
CREATE FUNCTION lazy_ids() RETURNS SETOF int STABLE LANGUAGE sql AS 'SELECT id FROM items WHERE k = 3';
SELECT counters() AS mark \gset
SELECT count(*), max(pinned_pages('items')) FROM (SELECT lazy_ids() AS id) lazy WHERE id % 200 = 3;
SELECT offloaded_since(:'mark');

-- Any number of open cursors leaves room for other scans.
BEGIN;
DO $$
BEGIN
    FOR i IN 1..300 LOOP
        EXECUTE format('DECLARE open%s CURSOR FOR SELECT id FROM items WHERE id > %1$s', i);
        EXECUTE format('MOVE 1 FROM open%s', i);
    END LOOP;
END $$;
SELECT check_filter('items', 'k = 3');
FETCH 1 FROM open1;
FETCH LAST FROM open300;
COMMIT;
