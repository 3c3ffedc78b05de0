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

-- A generic plan that guessed a few rows, and so has no workers, gives way once its scan has returned most of the table.
SET max_parallel_workers_per_gather = 2;
SET plan_cache_mode = force_generic_plan;
SELECT 'PREPARE ranged AS SELECT count(on_host(k)) FROM amounts WHERE id BETWEEN $1 AND $2 /* ' || clock_timestamp() || ' */' AS prepare \gset
\set ECHO none
:prepare;
\set ECHO all
SELECT count(*) FROM gpu_scans('EXECUTE ranged(1, 9)');
SELECT pg_sleep(0.25);
EXECUTE ranged(1, 300000);
SELECT count(*) FROM gpu_scans('EXECUTE ranged(1, 9)');
RESET plan_cache_mode;
SET max_parallel_workers_per_gather = 0;

-- The same goes for a scan whose rows the host had to recheck.
SELECT 'SELECT id FROM amounts WHERE amount * price BETWEEN 1 AND 5 -- ' || clock_timestamp() AS query \gset
SELECT figure(:'query', 'Rows Rechecked') > 200000;
SELECT count(*) FROM gpu_scans(:'query');
