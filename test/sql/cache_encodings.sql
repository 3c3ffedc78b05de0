-- Columns are narrower on the device than in the heap, filter alike at every width, and rule out whole segments.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql

CREATE TABLE facts (id int, narrow int8, wide int8, price numeric(15, 2), category text, digest text, moment timestamp,
                    day date) WITH (autovacuum_enabled = off);
INSERT INTO facts
SELECT id, 5000000000 + id % 200, hashint8extended(id, 0), id % 9000 / 100.0, 'a category with a long name ' || id % 5,
       md5(id::text), timestamp '2024-01-01' + id * interval '1 minute', date '2024-01-01' + id / 100
FROM generate_series(1, 20000) id;

CREATE FUNCTION bytes_per_row(columns name[]) RETURNS numeric LANGUAGE sql AS $$
    SELECT gpu_cache_drop('facts');
    SELECT load('facts', columns);
    SELECT sum(bytes) / 20000.0 FROM pg_stat_gpu_cache WHERE relation = 'facts'::regclass
$$;
SELECT bytes_per_row('{wide}') AS base \gset
SELECT name, bytes_per_row(ARRAY['wide', name]) - :base BETWEEN 0.1 AND most
FROM (VALUES ('narrow'::name, 1.5), ('price', 2.5), ('category', 2.5), ('day', 2.5)) v (name, most);
SELECT bytes_per_row(NULL) * 20000 < pg_relation_size('facts') * 0.55 AS about_half;

-- Time-ordered data is skipped by segment; scattered data cannot be.
SET pg_gpu.chunk_size = '128kB';
SELECT bytes_per_row(NULL) > 0;
CREATE FUNCTION skipping(clause text) RETURNS text LANGUAGE sql AS $$
    SELECT split_part(check_resident(query), ',', 1) || ', skips '
           || CASE WHEN skipped = 0 THEN 'none' WHEN skipped > 0.7 * heap_pages('facts') THEN 'most' ELSE 'some' END
           || ': ' || clause
    FROM format('SELECT id FROM facts WHERE %s', clause) query, figure(query, 'Pages Skipped') skipped
$$;
SELECT skipping(clause) FROM lines($$
    id = 10000
    id < 0
    moment >= '2024-01-05' AND moment < '2024-01-06' AND category LIKE '%1'
    day BETWEEN '2024-02-01' AND '2024-02-10'
    price > 89.5
    id > 10000
    id > 0
$$) clause;
SELECT figure('SELECT id FROM facts WHERE narrow = 5000000007', 'Pages Skipped') < 0.2 * heap_pages('facts');

-- A changed row is found in a segment that would be skipped.
UPDATE facts SET id = -1 WHERE id = 15000;
SELECT id FROM facts WHERE id < 0;
SELECT id FROM facts WHERE id < 0;

-- Each page is a segment whose values span the edge of a width. The constants lie on and beside every edge.
SET pg_gpu.chunk_size = '8kB';
CREATE TABLE edges (number int8, amount numeric, real float8) WITH (fillfactor = 10, autovacuum_enabled = off);
CREATE TABLE spans AS
SELECT low, low + span AS high FROM unnest('{-9223372036854775808, -128, 0}'::int8[]) low,
     unnest('{0, 255, 256, 65535, 65536, 4294967295, 4294967296, 9223372036854775807}'::int8[]) span;
INSERT INTO edges
SELECT value, value * 0.01, CASE WHEN place = 7 AND high = 255 THEN 'NaN' ELSE value::float8 END
FROM spans, generate_series(1, 14) place,
     LATERAL (SELECT CASE WHEN place > 1 THEN CASE place % 2 WHEN 0 THEN low ELSE high END END) v (value)
ORDER BY low, high, place;
SELECT load('edges') = heap_pages('edges');
SELECT summary(check_resident(format('SELECT * FROM edges WHERE %s', clause)) || ': ' || clause)
FROM unnest('{-9223372036854775808, -129, -128, 0, 127, 255, 256, 65535, 65536, 4294967296, 9223372036854775807}'::int8[]) edge,
     unnest('{=, <>, <, >=}'::text[]) operator,
     unnest(ARRAY[format('number %s %L', operator, edge), format('amount %s %s', operator, edge * 0.01),
                  format('amount %s %s', operator, edge * 0.01 + 0.001), format('real %s %L', operator, edge)]) clause;
SELECT summary(check_resident(format('SELECT * FROM edges WHERE %s', clause)) || ': ' || clause) FROM lines($$
    number IS NULL
    number IS NOT NULL
    NOT (number > 0)
    number < 0 OR number IS NULL
    number IN (255, 4294967296)
    real = 'NaN'
    amount < 'NaN'
$$) clause;

-- Dictionaries on either side of each code width.
RESET pg_gpu.chunk_size;
CREATE TABLE words WITH (autovacuum_enabled = off) AS
SELECT 'w' || id % 1 AS one, 'w' || id % 255 AS below, 'w' || id % 256 AS at, nullif('w' || id % 257, 'w0') AS above,
       'w' || id % 3000 AS many
FROM generate_series(1, 12000) id;
SELECT load('words') = heap_pages('words');
SELECT summary(check_resident(format('SELECT %s FROM words WHERE ' || clause, name, name)) || ': ' || name || clause)
FROM unnest('{one, below, at, above, many}'::text[]) name,
     unnest(ARRAY['%s = ''w254''', '%s <> ''absent''', '%s LIKE ''%%5_''', '%s IN (''w0'', ''w255'')', '%s = below']) clause;
