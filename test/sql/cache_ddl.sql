-- Commands that replace a table's file or redefine its columns never leave old values to be read.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql

SET pg_gpu.enabled = off;
CALL create_pages('items', 20);
CREATE INDEX by_k ON items (k, id);
SELECT load('items');
\set scan 'SELECT trace(''SELECT * FROM items WHERE k <> 3'');'
\set refill 'INSERT INTO items SELECT -id, id % 7 FROM generate_series(1, 440) id;'

CLUSTER items USING by_k;
SELECT cached('items');
:scan
VACUUM FULL items;
:scan
ALTER TABLE items SET UNLOGGED;
UPDATE items SET k = 1 WHERE id = 3;
ALTER TABLE items SET LOGGED;
SELECT trace('SELECT * FROM items WHERE k <> 3') ~ '^not cached (\d+), kept \1$';
TRUNCATE items;
SELECT cached('items');
:refill
:scan
DROP INDEX by_k;

-- The old file is still good after a rollback.
BEGIN;
TRUNCATE items;
:refill
:scan
ROLLBACK;
:scan

-- COPY FREEZE writes rows that every snapshot sees, and a second TRUNCATE empties the same file again.
BEGIN;
TRUNCATE items;
COPY items FROM stdin (FREEZE);
1	1
\.
:scan
TRUNCATE items;
COPY items FROM stdin (FREEZE);
2	2
\.
COMMIT;
:scan
:refill
SELECT load('items');

-- A column number is used again after a rollback, with another default and then with another type.
\set added 'SELECT trace(''SELECT id, added FROM items WHERE added IS NOT NULL'');'
BEGIN;
ALTER TABLE items ADD added int DEFAULT 1;
:added
ROLLBACK;
BEGIN;
SAVEPOINT before_column;
ALTER TABLE items ADD added int DEFAULT 2;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_leader_participation = off;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT trace('SELECT id, added FROM items WHERE added > 0 ORDER BY id');
ROLLBACK TO before_column;
SELECT cached('items');
ALTER TABLE items ADD added int DEFAULT 3;
COMMIT;
:added
:added
ALTER TABLE items DROP added;
SELECT cached('items');
ALTER TABLE items ADD added varchar(5) DEFAULT 'four';
:added
ALTER TABLE items ALTER added SET DEFAULT 'five';
ALTER TABLE items RENAME id TO renamed;
SELECT cached('items');
ALTER TABLE items RENAME renamed TO id;
:added

-- Types change with and without a rewrite. Whether what was cached survives is left open.
CREATE TABLE typed (k int, word varchar(5), amount numeric(6, 2), moment timestamp, number int) WITH (autovacuum_enabled = off);
INSERT INTO typed SELECT id % 10, 'w' || id % 9, id / 4.0, timestamp '2024-01-01' + id * interval '1 hour', id - 250
FROM generate_series(1, 500) id;
SET timezone = 'UTC';
CREATE PROCEDURE check_change(change text, clause text) LANGUAGE plpgsql AS $$
DECLARE
    file oid := pg_relation_filenode('typed');
    query text := 'SELECT * FROM typed WHERE ' || clause;
BEGIN
    PERFORM load('typed');
    EXECUTE 'ALTER TABLE typed ALTER ' || change;
    COMMIT;
    RAISE INFO 'rewritten %, right %', file <> pg_relation_filenode('typed'), trace(query) !~ 'FAILED';
    PERFORM load('typed');
    RAISE INFO 'then %', check_resident(query);
END $$;
CALL check_change('word TYPE varchar(9)', $$word <> 'w1'$$);
CALL check_change('word TYPE text', $$word NOT LIKE '%1'$$);
CALL check_change('amount TYPE numeric(20, 2)', 'amount > 50.25');
CALL check_change('amount TYPE numeric', 'amount > 50.25');
CALL check_change('amount TYPE numeric(9, 1)', 'amount > 50.25');
CALL check_change('moment TYPE timestamptz', $$moment > '2024-01-10'$$);
CALL check_change('number TYPE oid', 'k > 5');
CALL check_change('k TYPE int8 USING k * 2', 'k > 5');

CREATE MATERIALIZED VIEW summary WITH (autovacuum_enabled = off) AS SELECT id, k FROM items WHERE id > -200;
CREATE UNIQUE INDEX ON summary (id);
\set scan 'SELECT trace(''SELECT * FROM summary WHERE k <> 3'');'
SELECT load('summary');
UPDATE items SET k = 8 WHERE id = -3;
REFRESH MATERIALIZED VIEW CONCURRENTLY summary;
:scan
UPDATE items SET k = 9 WHERE id = -3;
REFRESH MATERIALIZED VIEW summary;
:scan

-- Dropping a table frees its entry, unless that is rolled back.
SELECT 'typed'::regclass::oid AS typed \gset
BEGIN;
DROP TABLE typed;
ROLLBACK;
SELECT count(*) > 0 FROM pg_stat_gpu_cache WHERE relid = :typed AND datname = current_database();
DROP TABLE typed;
SELECT count(*) > 0 FROM pg_stat_gpu_cache WHERE relid = :typed AND datname = current_database();

-- CASCADE can drop a cached column under a cursor that has yet to fill a changed page.
CREATE DOMAIN doomed AS int;
CALL create_pages('shrinking', 10);
ALTER TABLE shrinking ADD extra doomed;
SELECT load('shrinking');
UPDATE shrinking SET k = 77 WHERE id = 200;
SELECT wait_for_older_writers();
SET pg_gpu.enabled = on;
BEGIN;
DECLARE reader SCROLL CURSOR FOR SELECT id FROM shrinking WHERE k > 8;
FETCH 2 FROM reader;
DROP DOMAIN doomed CASCADE;
FETCH PRIOR FROM reader;
MOVE ALL FROM reader;
\echo :ROW_COUNT
COMMIT;

-- A long default stands for far more bytes than the pages hold, so its rows are left to the host.
CREATE TABLE defaulted WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 1000) AS id;
SELECT format('ALTER TABLE defaulted ADD note text DEFAULT %L', repeat('x', 65536)) AS add_note \gset
:add_note;
SELECT load('defaulted') = heap_pages('defaulted');
SELECT check_query(query, 'offloaded'), figure(query, 'Rows Rechecked')
FROM lines($$SELECT id FROM defaulted WHERE id < 5 AND note LIKE 'x%'$$) query;
