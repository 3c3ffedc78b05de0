-- An aggregate's memory does not grow with the rows that the host takes, the chunks or the partitions.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/finish_shared/sales.sql

-- No device sums "wide".
CREATE TABLE amounts AS
SELECT id, id % 300 AS k, nullif('key ' || id % 3000, 'key 7') AS name, id + 1e30 AS wide,
       CASE WHEN id % 5 > 0 THEN round(id / 7.0, id % 3) END AS plain
FROM generate_series(1, 60000) id;
ANALYZE amounts;

-- It is called while the aggregate that gives its argument still has its memory.
CREATE FUNCTION kilobytes(numeric) RETURNS numeric LANGUAGE sql AS $$
    SELECT sum(used_bytes) / 1024 FROM pg_backend_memory_contexts WHERE name = 'ExprContext' OR name LIKE 'GpuAggregate%'
$$;
SELECT kilobytes(sum(wide) + avg(wide)) < 512 FROM amounts;
SELECT figure('SELECT sum(wide) FROM amounts', 'Rows Rechecked');

-- The sums come in rows of their own, which must not count.
SELECT check_work('Aggregates', $$
    SELECT sum(wide), avg(wide), sum(plain), avg(plain), count(*), count(plain), avg(id), avg(id::float8), max(name) FROM amounts
    SELECT k, sum(wide), avg(plain), count(*), sum(id::int8), min(id) FROM amounts GROUP BY k ORDER BY k
    SELECT name, k % 2, sum(wide) FILTER (WHERE id > 59000), sum(plain) FROM amounts GROUP BY 1, 2 ORDER BY 1, 2
    SELECT sum(CASE id WHEN 7 THEN 'Infinity' ELSE wide END), avg(CASE id WHEN 9 THEN 'NaN' ELSE wide END) FROM amounts
    SELECT sum(CASE WHEN id < 3 THEN 9e131071 WHEN id < 5 THEN -9e131071 ELSE wide END) FROM amounts
    SELECT (SELECT sum(wide) FROM amounts WHERE k = n) FROM generate_series(1, 3) n
$$, 'offloaded');

-- Many chunks, each with the same groups, give one sum a group.
SET pg_gpu.enable_cache = off;
CREATE FUNCTION peak_kilobytes(query text) RETURNS integer LANGUAGE sql
RETURN jsonb_path_query_first(explained(query, 'ANALYZE, FORMAT JSON')::jsonb, 'strict $.**."Peak Memory Usage"')::int;
SELECT peak_kilobytes('SELECT k, sum(plain), avg(plain) FROM amounts GROUP BY k') < 1024;
RESET pg_gpu.enable_cache;

-- More keys than work_mem holds.
SET work_mem = '64kB';
SELECT check_work('Aggregates', $$
    SELECT name, sum(wide), avg(plain), count(*) FROM amounts GROUP BY name ORDER BY name
    SELECT id, sum(wide), sum(plain) FROM amounts GROUP BY id ORDER BY id
$$, 'offloaded');
SELECT rows_passed_on('SELECT name, sum(wide) FROM amounts GROUP BY name', 'Aggregates') - 60000 BETWEEN 3000 AND 3100;
RESET work_mem;

-- A partition that has given its groups keeps none.
CREATE TABLE parted (LIKE amounts) PARTITION BY HASH (id);
\set ECHO none
SELECT format('CREATE TABLE part_%s PARTITION OF parted FOR VALUES WITH (MODULUS 20, REMAINDER %1$s)', n)
FROM generate_series(0, 19) n \gexec
\set ECHO all
INSERT INTO parted TABLE amounts;
ANALYZE parted;
BEGIN;
DECLARE groups CURSOR FOR SELECT id, sum(id), count(*) FROM parted GROUP BY id;
MOVE 1 FROM groups;
SELECT sum(used_bytes) < 2 * 1024 * 1024 FROM pg_backend_memory_contexts WHERE name = 'ExecutorState' OR name LIKE 'tuplestore%';
COMMIT;
