-- Every kind of write makes just its pages stale, for just one scan. What changes no row makes none stale.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql

-- The writes would otherwise be scans that repair the cache.
SET pg_gpu.enabled = off;
CALL create_pages('items');
SELECT load('items');
\set scan 'SELECT trace(''SELECT * FROM items WHERE k <> 3'');'

UPDATE items SET k = 3 WHERE id = 1;
SELECT cached('items');
:scan
:scan
SELECT cached('items');
UPDATE items SET k = 4 WHERE id IN (1, 503);
:scan
DELETE FROM items WHERE id = 1000;
:scan
INSERT INTO items VALUES (3001, 1);
:scan
INSERT INTO items VALUES (3002, 1);
:scan
COPY items FROM stdin;
3003	1
3004	\N
\.
:scan
MERGE INTO items USING (VALUES (100), (3005)) v (n) ON id = n
WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (n, 1);
:scan
CREATE UNIQUE INDEX ON items (id);
INSERT INTO items VALUES (200, 1), (3006, 1) ON CONFLICT (id) DO UPDATE SET k = 7;
:scan

-- A transaction sees its own writes, which are not kept while it may yet roll back.
BEGIN;
UPDATE items SET k = 8 WHERE id = 300;
:scan
SAVEPOINT before_delete;
DELETE FROM items WHERE id = 400;
:scan
ROLLBACK TO before_delete;
:scan
ROLLBACK;
:scan
:scan

-- A cursor does not see those that follow its start.
BEGIN;
SET LOCAL pg_gpu.enabled = on;
DECLARE earlier CURSOR FOR SELECT * FROM items WHERE id BETWEEN 599 AND 601;
DELETE FROM items WHERE id = 600;
FETCH ALL FROM earlier;
COMMIT;
:scan

-- Locking, pruning, vacuuming and freezing move tuples and change headers, but not rows or their item numbers.
BEGIN;
SELECT count(*) FROM (SELECT FROM items WHERE k = 1 FOR UPDATE) locked;
:scan
COMMIT;
VACUUM items;
:scan
VACUUM FREEZE items;
SELECT trace('SELECT ctid, xmin, xmax, * FROM items WHERE k <> 3');

-- A vacuum leaves a changed page all-visible again. A reused item number is another row.
DELETE FROM items WHERE id = 700;
UPDATE items SET k = 9 WHERE id = 800;
VACUUM FREEZE items;
:scan
UPDATE items SET id = -id WHERE id = 701;
VACUUM FREEZE items;
:scan

-- Writes find their rows among resident pages, and do not meet them again.
RESET pg_gpu.enabled;
CALL create_pages('written');
SELECT load('written');
SELECT counters() AS mark \gset
UPDATE written SET k = k + 10 WHERE k >= 8;
SELECT counted(:'mark', 'pages_resident'), load('written');
DELETE FROM written WHERE k = 18 OR k = 0;
SELECT counted(:'mark', 'pages_resident'), load('written');
INSERT INTO written SELECT id, 100 FROM written WHERE k > 6;
SELECT counted(:'mark', 'pages_resident'), counted(:'mark', 'fallbacks');
SELECT k, count(*) FROM written WHERE on_host(k) NOT BETWEEN 1 AND 6 GROUP BY k ORDER BY k;
