-- Aggregates stay exact past the device's limits: overflow, special values, undecided rows and very many groups.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/finish_shared/sales.sql

-- Sums that outgrow 64 and 128 bits.
CREATE TABLE large AS
SELECT id, id % 3 AS k, 32767::int2 AS i2, 2147483647 AS i4, 9223372036854775807 - id AS i8,
       (repeat('9', 37) || id % 10)::numeric AS n, 1e308::float8 AS f
FROM generate_series(1, 3000) id;
SELECT check_work('Aggregates', $$
    SELECT sum(i2), sum(i4), sum(i8), sum(-i8), avg(i4), avg(i8) FROM large
    SELECT k, sum(i8), avg(i8) FROM large GROUP BY k ORDER BY k
$$);
SELECT check_work('Aggregates', $$
    SELECT sum(n), sum(-n), avg(n) FROM large
    SELECT k, sum(n), sum(n * n), max(n * 1000) FROM large GROUP BY k ORDER BY k
    SELECT sum(f) FROM large
    SELECT avg(f * (k - 1) / 1e100) FROM large
    SELECT sum(i4 + k) FROM large
    SELECT sum(id / k) FROM large
    SELECT sum(id / k) FILTER (WHERE k > 0) FROM large
    SELECT sum(id / k) FROM large WHERE k > 0
    SELECT 1 / k, count(*) FROM large GROUP BY 1
$$, 'offloaded');

-- A sum has the largest scale of its inputs. NaN is the greatest value, and equal to itself.
CREATE TABLE specials (k int, n numeric, f float8);
INSERT INTO specials
VALUES (1, 1, 1), (1, 2.5, 2.5), (1, 0.500, -0.5), (2, 7, 0), (2, 1e-50, 0), (3, 1, 1), (3, 'NaN', 'NaN'), (4, 1, 1),
       (4, 'Infinity', 'Infinity'), (5, 'Infinity', 'Infinity'), (5, '-Infinity', '-Infinity'), (6, NULL, NULL),
       (7, 'NaN', '-NaN'), (8, 0.00, '-0'), (9, 1e60, 1), (9, -1e60, 1), (NULL, 3, 3), (NULL, 4.0, 4);
SELECT k, sum(n), min(n), max(n), sum(f), max(f) FROM specials WHERE k IN (1, 3, 5, 6, 8) GROUP BY k ORDER BY k;
SELECT check_work('Aggregates', $$
    SELECT k, sum(n), avg(n), min(n), max(n) FROM specials GROUP BY k ORDER BY k
    SELECT k, sum(f), avg(f), min(f), max(f) FROM specials GROUP BY k ORDER BY k
    SELECT sum(n), min(n), max(n), min(f), max(f) FROM specials
    SELECT count(*) FROM specials GROUP BY f ORDER BY f
    SELECT count(*) FROM specials GROUP BY round(n, k) ORDER BY round(n, k)
    SELECT n, count(*) FROM specials GROUP BY n ORDER BY n
    SELECT count(DISTINCT f) FROM specials
$$, 'offloaded');

-- Undecided rows, here those with a compressed value, join the groups of the decided ones.
CREATE TABLE notes AS
SELECT id, id % 5 AS k, CASE WHEN id % 50 < 2 THEN repeat('long', 2000) ELSE 'note ' || id % 3 END AS note
FROM generate_series(1, 3000) id;
SELECT check_work('Aggregates', $$
    SELECT k, count(*), sum(id) FROM notes WHERE note LIKE '%o%' GROUP BY k ORDER BY k
    SELECT k, sum(length(note)), count(*) FILTER (WHERE note LIKE 'l%') FROM notes GROUP BY k ORDER BY k
    SELECT note, count(*) FROM notes GROUP BY note ORDER BY note
    SELECT count(DISTINCT note) FROM notes
$$, 'offloaded');
SELECT figure($$SELECT k, count(*) FROM notes WHERE note LIKE '%o%' GROUP BY k$$, 'Rows Rechecked');

-- Far more groups than the planner expects or work_mem holds.
CREATE TABLE wide WITH (autovacuum_enabled = off) AS SELECT id, id % 70000 AS k FROM generate_series(1, 100000) id;
ALTER TABLE wide ALTER k SET (n_distinct = 10);
ANALYZE wide;
RESET pg_gpu.chunk_size;
SET work_mem = '64kB';
SELECT check_work('Aggregates', $$
    SELECT k, count(*), sum(id) FROM wide GROUP BY k ORDER BY k
    SELECT count(DISTINCT k) FROM wide
$$, 'offloaded');
SELECT max(kilobytes::int) < 1024
FROM jsonb_path_query(explained('SELECT k, sum(id) FROM wide GROUP BY k', 'ANALYZE, FORMAT JSON')::jsonb,
                      'strict $.**."Peak Memory Usage"') kilobytes;

-- A string that an aggregate passes on keeps its one-byte header. An oidvector must never get one.
CREATE TABLE headers AS
SELECT id, repeat('x', id % 4 * 42 + 1) AS string, repeat('x', 125 + id % 2) AS longest_short,
       ('c' || id % 3)::char(6) AS padded, ('v' || id % 3)::varchar(9) AS limited,
       (nullif(id % 3, 2) || ' 7')::oidvector AS vector
FROM generate_series(1, 3000) id;
SELECT check_work('Aggregates', $$
    SELECT pg_column_size(min(string)), pg_column_size(max(string)) FROM headers
    SELECT pg_column_size(min(longest_short)), pg_column_size(max(longest_short)) FROM headers
    SELECT pg_column_size(max(limited) FILTER (WHERE id % 4 = 1)) FROM headers
    SELECT pg_column_size(max(padded)), pg_column_size(max(limited)) FROM headers
    SELECT pg_column_size(max(coalesce(limited, 'none'))) FROM headers
    SELECT sum(DISTINCT pg_column_size(limited)) FROM headers
    SELECT vector, count(*) FROM headers GROUP BY 1 ORDER BY 1
    SELECT coalesce(vector, '1 2'), count(*) FROM headers GROUP BY 1 ORDER BY 1
$$, 'offloaded');
