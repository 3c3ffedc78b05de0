-- Aggregates stay exact at the edges: overflow, special values, undecided rows, very many groups and float sums.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/whole.sql

-- Sums that outgrow 64 and 128 bits.
CREATE TABLE large AS
SELECT id, id % 3 AS k, 32767::int2 AS i2, 2147483647 AS i4, 9223372036854775807 - id AS i8,
       (repeat('9', 37) || id % 10)::numeric AS n, 1e308::float8 AS f
FROM generate_series(1, 3000) id;
SELECT check_whole($$
    SELECT sum(i2), sum(i4), sum(i8), sum(-i8), avg(i4), avg(i8) FROM large
    SELECT k, sum(i8), avg(i8) FROM large GROUP BY k
    SELECT sum(id / k) FILTER (WHERE k > 0) FROM large
    SELECT sum(id / k) FROM large WHERE k > 0
$$);
SELECT check_whole($$
    SELECT sum(n), sum(-n), avg(n) FROM large
    SELECT k, sum(n), sum(n * n), max(n * 1000) FROM large GROUP BY k
$$, 'fallback');
SELECT check_whole($$
    SELECT sum(f) FROM large
    SELECT avg(f * (k - 1) / 1e100) FROM large
    SELECT sum(i4 + k) FROM large
    SELECT sum(id / k) FROM large
    SELECT 1 / k, count(*) FROM large GROUP BY 1
$$, 'raises');

-- Arithmetic on numerics of a declared scale is done on integers only while their bounds show that it cannot overflow.
CREATE TABLE bounded AS
SELECT (sign * 9999999.99)::numeric(9, 2) AS small, (sign * 30370004.99)::numeric(12, 2) AS root,
       (sign * 30370005.00)::numeric(12, 2) AS past_root, (sign * 9999999999999999.99)::numeric(18, 2) AS most,
       (sign * 0.001)::numeric(4, 3) AS tiny, nullif(sign * 'NaN'::numeric, sign)::numeric(5, 1) AS nan
FROM unnest('{-1, 0, 1, 1, NULL}'::int[]) sign;
SELECT check_whole($$
    SELECT sum(small * small), sum(root * root), sum(past_root * past_root), sum(small * small * small) FROM bounded
    SELECT sum(most + most), sum(most - tiny), sum(tiny - most), max(most * 10), min(most * tiny) FROM bounded
    SELECT small * tiny, sum(1 - tiny), sum(tiny * 1.50), sum(small + nan), max(nan * 0) FROM bounded GROUP BY 1
    SELECT count(*) FILTER (WHERE most + tiny > most), count(*) FILTER (WHERE root * root < past_root * root) FROM bounded
$$);

-- A sum has the largest scale of its inputs. NaN is the greatest value, and equal to itself.
CREATE TABLE specials (k int, n numeric, f float8);
INSERT INTO specials
VALUES (1, 1, 1), (1, 2.5, 2.5), (1, 0.500, -0.5), (2, 7, 0), (2, 1e-50, 0), (3, 1, 1), (3, 'NaN', 'NaN'), (4, 1, 1),
       (4, 'Infinity', 'Infinity'), (5, 'Infinity', 'Infinity'), (5, '-Infinity', '-Infinity'), (6, NULL, NULL),
       (7, 'NaN', '-NaN'), (8, 0.00, '-0'), (9, 1e60, 1), (9, -1e60, 1), (NULL, 3, 3), (NULL, 4.0, 4);
SELECT k, sum(n), min(n), max(n), sum(f), max(f) FROM specials WHERE k IN (1, 3, 5, 6, 8) GROUP BY k ORDER BY k;
SELECT check_whole($$
    SELECT k, sum(n), avg(n), min(n), max(n) FROM specials WHERE k NOT IN (2, 9) GROUP BY k
    SELECT k, sum(f), avg(f), min(f), max(f) FROM specials GROUP BY k
    SELECT count(*) FROM specials GROUP BY f ORDER BY f
    SELECT n, count(*) FROM specials WHERE k NOT IN (2, 9) GROUP BY n ORDER BY n
    SELECT count(DISTINCT f) FROM specials
    SELECT count(DISTINCT round(id / 10.0, id % 3)) FROM large
$$);
SELECT check_whole($$
    SELECT k, sum(n), avg(n), min(n), max(n) FROM specials GROUP BY k
    SELECT count(*) FROM specials GROUP BY round(n, k) ORDER BY round(n, k)
$$, 'fallback');

-- The device cannot read a compressed value. That matters only if the query needs it.
CREATE TABLE notes AS
SELECT id, id % 5 AS k, CASE WHEN id % 50 < 2 THEN repeat('long', 2000) ELSE 'note ' || id % 3 END AS note
FROM generate_series(1, 3000) id;
SELECT check_whole($$
    SELECT k, count(note) FROM notes GROUP BY k
    SELECT note, count(*) FROM notes WHERE k > 1 GROUP BY note
    SELECT k, count(*), sum(id) FROM notes WHERE note LIKE '%o%' GROUP BY k
    SELECT k, sum(length(note)), count(*) FILTER (WHERE note LIKE 'l%') FROM notes GROUP BY k
    SELECT note, count(*) FROM notes GROUP BY note
    SELECT count(DISTINCT note) FROM notes
$$);

-- Far more groups than the planner expects or work_mem holds.
CREATE TABLE wide WITH (autovacuum_enabled = off) AS
SELECT id, id % 70000 AS k, id % 70000 * 1000003::int8 AS sparse, 'key ' || id % 70000 AS name FROM generate_series(1, 100000) id;
ALTER TABLE wide ALTER k SET (n_distinct = 10), ALTER sparse SET (n_distinct = 10), ALTER name SET (n_distinct = 10);
ANALYZE wide;
RESET pg_gpu.chunk_size;
SET work_mem = '64kB';
SELECT check_whole($$
    SELECT k, count(*), sum(id) FROM wide GROUP BY k
    SELECT sparse, min(id) FROM wide GROUP BY sparse HAVING count(*) > 1
    SELECT count(DISTINCT k), count(DISTINCT sparse), count(DISTINCT name) FROM wide
$$);
RESET work_mem;

-- A string that an aggregate passes on keeps its one-byte header. An oidvector must never get one.
CREATE TABLE headers AS
SELECT id, repeat('x' COLLATE "C", id % 4 * 42 + 1) AS string, repeat('x' COLLATE "C", 125 + id % 2) AS longest_short,
       ('c' || id % 3)::char(6) COLLATE "C" AS padded, ('v' || id % 3)::varchar(9) COLLATE "C" AS limited,
       (nullif(id % 3, 2) || ' 7')::oidvector AS vector
FROM generate_series(1, 3000) id;
SELECT check_whole($$
    SELECT pg_column_size(min(string)), pg_column_size(max(string)) FROM headers
    SELECT pg_column_size(min(longest_short)), pg_column_size(max(longest_short)) FROM headers
    SELECT pg_column_size(max(limited) FILTER (WHERE id % 4 = 1)) FROM headers
    SELECT pg_column_size(max(padded)), pg_column_size(max(limited)) FROM headers
    SELECT pg_column_size(max(coalesce(limited, 'none'))) FROM headers
    SELECT vector, coalesce(vector, '1 2') FROM headers ORDER BY id DESC LIMIT 3
$$);

-- A float sum is the exact one, rounded once, however its rows are cut up and wherever they are.
CREATE TABLE fractions AS SELECT id, 1 / id::float8 AS x, (1 / id::float8)::float4 AS r FROM generate_series(1, 100000) id;
CREATE TABLE shuffled AS SELECT * FROM fractions ORDER BY hashint4(id);
SELECT wait_for_older_writers();
SELECT count(*), value FROM unnest('{fractions, shuffled}'::text[]) source, lines($$
    {"pg_gpu.enable_cache": "off", "pg_gpu.chunk_size": "32kB"}
    {"pg_gpu.enable_cache": "off", "pg_gpu.chunk_size": "1MB"}
    {"pg_gpu.enable_cache": "on"}
    {"pg_gpu.enable_cache": "on"}
$$) settings, attempt(format('SELECT ROW(sum(x), avg(x), sum(r), avg(r)) FROM %s', source), settings::jsonb)
GROUP BY value;
SELECT sum(x::text::numeric)::float8, sum(r::float8::text::numeric)::float4 FROM fractions;
CREATE TABLE cancelling AS SELECT unnest('{1e25, 1, 1e-300, -1e25, -1}'::float8[]) AS x;
SELECT sum(x) FROM cancelling;

-- Many rows that take their keys from a few, some of which are equal, NULL, or missing.
CREATE TABLE visits AS SELECT id, id % 1009 AS place, id % 7 AS kind FROM generate_series(1, 140000) id;
CREATE TABLE places AS
SELECT id, nullif('a long name ' || id % 40, 'a long name 7') AS name, round(id % 3, id % 2) AS size, rpad('x', id % 3)::bpchar AS code
FROM generate_series(1, 1000) id;
UPDATE places SET size = NULL WHERE id % 5 = 2;
ANALYZE visits, places;
SELECT check_whole($$
    SELECT name, round(size), kind, count(*) FROM visits JOIN places p ON p.id = place GROUP BY name, size, kind
    SELECT name, round(size), count(*) FROM visits LEFT JOIN places p ON p.id = place GROUP BY name, size
    SELECT a.name, b.name, count(*) FROM visits JOIN places a ON a.id = place LEFT JOIN places b ON b.id = kind GROUP BY 1, 2, a.code
    SELECT 'visit ' || id % 70001, count(DISTINCT kind) FROM visits GROUP BY 1
    SELECT id FROM visits ORDER BY ('place ' || place) COLLATE "C" DESC, nullif(kind, 3) NULLS FIRST, id * 1e9::float8
$$);
