-- A statement that the device had to give up does not pay for trying again, unless it is forced to.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/whole.sql

CREATE TABLE amounts WITH (autovacuum_enabled = off) AS
SELECT id, id % 300 AS k, round(id / 7.0, 18) AS amount, round(id / 3.0, 22) AS price FROM generate_series(1, 300000) id;
ANALYZE amounts;
SELECT wait_for_older_writers();
RESET pg_gpu.chunk_size;
SELECT gpu_cache_load('amounts') > 0;

-- The comment makes the statement one that no earlier run of this test has had.
\set query 'SELECT k, sum(amount * price) FROM amounts GROUP BY k'
SELECT :'query' || ' -- ' || clock_timestamp() AS query \gset
SET pg_gpu.force = off;
SELECT course_of(top_node(:'query'));
SELECT course_of(top_node(:'query'));
SELECT course_of(top_node('SELECT k, sum(amount) FROM amounts GROUP BY k'));
SELECT course_of(top_node(:'query', settings => '{"pg_gpu.force": "on"}'));

-- The same goes for a scan whose rows the host had to recheck.
SELECT 'SELECT id FROM amounts WHERE amount * price BETWEEN 1 AND 5 -- ' || clock_timestamp() AS query \gset
SELECT figure(:'query', 'Rows Rechecked') > 200000;
SELECT count(*) FROM gpu_scans(:'query');
