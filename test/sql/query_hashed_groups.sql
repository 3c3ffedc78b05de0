-- Groups that are found by hashing: tables that grow, tables that a sample sizes, and keys that share a fingerprint.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/whole.sql
RESET pg_gpu.chunk_size;
SET work_mem = '128MB';

-- The planner expects far fewer groups than these. Some codes are zero or NULL.
CREATE TABLE sparse WITH (autovacuum_enabled = off) AS
SELECT id, nullif(id % 250000, 7) * 1000003::int8 AS far, hashint8extended(id % 200000, 1) AS wide, id % 3 AS k, 5 AS fixed,
       'a name of ' || id % 100000 AS name, (id % 9)::numeric / 4 AS amount
FROM generate_series(1, 300000) id;
ALTER TABLE sparse ALTER far SET (n_distinct = 9000), ALTER wide SET (n_distinct = 9000), ALTER name SET (n_distinct = 9000);
ANALYZE sparse;
SELECT check_whole($$
    SELECT far, count(*), max(id) FROM sparse GROUP BY 1 ORDER BY 2 DESC, 1 NULLS FIRST LIMIT 9
    SELECT wide, fixed, sum(id) FROM sparse GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT 9
    SELECT name, count(*), sum(id) FROM sparse GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 9
    SELECT name, sum(amount) FROM sparse GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 9
    SELECT name, far, count(*) FROM sparse GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 9
    SELECT k, count(DISTINCT wide), count(DISTINCT (id % 290000)::text || ' of them') FROM sparse GROUP BY 1
$$);

-- Among very many rows, a sample overrules the planner. That of `hidden` has only NULLs, or nearly.
CREATE TABLE sampled WITH (autovacuum_enabled = off) AS
SELECT id % 5000 * 1000003::int8 AS few, CASE WHEN id BETWEEN 4000 AND 24000 THEN id * 1000003::int8 END AS hidden
FROM (SELECT generate_series(1, 1100000) AS id) numbers;
ALTER TABLE sampled ALTER few SET (n_distinct = -1), ALTER hidden SET (n_distinct = -1);
ANALYZE sampled;
SELECT check_whole($$
    SELECT few, count(*) FROM sampled GROUP BY 1 ORDER BY 1 DESC LIMIT 3
    SELECT hidden, count(*) FROM sampled GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3
$$);
-- The planner's guess would take 96 MB. A card spends up to 16 on replicas of the cells.
SELECT (step ->> 'Memory')::int < 32768 AS is_small
FROM steps('SELECT few, count(*) FROM sampled GROUP BY 1', 'ANALYZE, BUFFERS') step WHERE step ->> 'Step Type' = 'Aggregate';
DROP TABLE sampled;

-- The second word of the one value undoes what its first does to a fingerprint, whatever the seed is.
\set one '00000000-0000-0000-0000-000000000000'
\set other '00000000-0000-0080-0000-000004000080'
CREATE TABLE twins AS
SELECT id, hashint8extended(id % 2, 1) AS wide, CASE id WHEN 1 THEN :'one' WHEN 3 THEN :'other' ELSE md5(id::text)::uuid END AS rare,
       CASE id WHEN 139999 THEN :'other' WHEN 4 THEN :'other' ELSE :'one' END::uuid AS common
FROM generate_series(1, 140000) id;
ANALYZE twins;
SELECT check_whole($$
    SELECT rare FROM twins WHERE id < 9 GROUP BY 1
    SELECT count(DISTINCT rare) FROM twins
    SELECT count(*) FROM (SELECT DISTINCT wide, rare FROM twins) pairs
    SELECT common, wide, count(*) FROM twins WHERE id > 4 GROUP BY 1, 2
$$, 'fallback');
-- Another key keeps them apart.
SELECT check_whole($$
    SELECT common, wide, count(*) FROM twins WHERE id IN (3, 4, 5) GROUP BY 1, 2
$$);
