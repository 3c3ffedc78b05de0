-- Groups that would send a hash table to disk are finished one at a time, so each key's rows must come together.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/finish_shared/sales.sql

CREATE TABLE visits WITH (autovacuum_enabled = off) AS
SELECT id, nullif(id % 5000, 7) AS k, 'name ' || id % 5000 AS name, (id % 5000)::numeric(9, 1) AS amount,
       nullif(id % 3, 0) AS sometimes, round(id, id % 3) AS scaled,
       CASE WHEN id % 1000 = 0 THEN repeat('long', 2000) ELSE 'note' END AS note
FROM generate_series(1, 20000) id;
ANALYZE visits;
SELECT wait_for_older_writers();
SELECT gpu_cache_load('visits') > 0;
SET work_mem = '64kB';

CREATE FUNCTION is_together(query text) RETURNS boolean LANGUAGE sql
RETURN explained(query, 'COSTS off') ~ 'Group(Aggregate)?\n[^>]*->  Custom Scan \(GpuAggregate\)';

-- Each key once; then split by NULLs, by scales, and by rows that the host takes; then keys that bytes do not tell apart.
SELECT is_together(query), check_work('Aggregates', query, 'offloaded') FROM lines($$
    SELECT k, count(*), sum(amount), max(id) FROM visits GROUP BY k ORDER BY k
    SELECT name, k, avg(id) FROM visits GROUP BY name, k HAVING sum(id) < 40000 ORDER BY name, k
    SELECT DISTINCT k FROM visits ORDER BY k
    SELECT k, count(sometimes), sum(id) FILTER (WHERE id > 9000) FROM visits GROUP BY k ORDER BY k
    SELECT name, sum(scaled) FROM visits GROUP BY name ORDER BY name
    SELECT k, count(*) FROM visits WHERE note LIKE '%o%' GROUP BY k ORDER BY k
    SELECT amount, count(*) FROM visits GROUP BY amount ORDER BY amount
    SELECT k, min(name) FROM visits GROUP BY k ORDER BY k
$$) query;

-- A rescan starts afresh, whether or not the last one sorted or ran to its end.
\set rescanned 'SELECT n, (SELECT count(s) FROM (SELECT k, sum(nullif(id, n)) AS s FROM visits GROUP BY k LIMIT 4999 + n) g) FROM (VALUES (0), (2), (-3), (1), (20001)) v (n)'
SELECT is_together(:'rescanned'), check_work('Aggregates', :'rescanned', 'offloaded');

-- The plan outlives the cache, and then meets many chunks.
SET plan_cache_mode = force_generic_plan;
PREPARE totals AS SELECT count(*), sum(n * k) FROM (SELECT k, count(*) AS n FROM visits GROUP BY k) g;
EXECUTE totals;
UPDATE visits SET k = k WHERE id % 100 = 0;
SELECT is_together('EXECUTE totals');
EXECUTE totals;
SET pg_gpu.enable_cache = off;
EXECUTE totals;
SET pg_gpu.enabled = off;
SELECT count(*), sum(n * k) FROM (SELECT k, count(*) AS n FROM visits GROUP BY k) g;
