-- The cache keeps compressed and out-of-line values detoasted, so that the device decides their rows.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql
\i :srcdir/sql/include/whole.sql
SET pg_gpu.enable_query = off;

CREATE FUNCTION prose(seed int, size int) RETURNS text LANGUAGE sql
RETURN (SELECT left(string_agg('é ' || md5((seed + i % 50)::text) || ' and ', ''), size) FROM generate_series(0, size / 39) i);

CREATE TABLE letters (id int, packed text, quick text, outside text, data bytea, document jsonb) WITH (autovacuum_enabled = off);
ALTER TABLE letters ALTER outside SET STORAGE EXTERNAL;
DO $$ BEGIN ALTER TABLE letters ALTER quick SET COMPRESSION lz4; EXCEPTION WHEN feature_not_supported THEN END $$;
INSERT INTO letters
SELECT id, body, body, body, convert_to(body, 'UTF8'), jsonb_build_object('body', body, 'number', id)
FROM (SELECT id, prose(id, (ARRAY[10, 2500, 4000, 9000, 30000, NULL])[1 + id % 6]) || 'end ' || id AS body
      FROM generate_series(1, 120) id) bodies;

SELECT check_query('SELECT id FROM letters WHERE ' || clause) || ': ' || clause FROM lines($$
    packed LIKE '%end 11_'
    quick LIKE '%' || md5('77') || '%'
    outside ILIKE 'É %END 5%'
    outside ~ 'and é [a-f]{5}'
    packed ~ '^(é [0-9a-f]+ and )+é?.{0,20}end \d+$'
    outside = packed AND quick >= outside COLLATE "C"
    length(quick) > 4000
    octet_length(data) > 9000
    position('end 7' IN packed) > 0
    right(outside, 2) = ' 2'
    (document ->> 'number')::int < 9
    document @> '{"number": 8}'
    packed IS NULL
$$) clause;

-- What is returned is as stock has it.
SELECT check_queries($$
    SELECT * FROM letters WHERE packed LIKE '%end 1_'
    SELECT id, pg_column_size(packed), pg_column_compression(packed), pg_column_size(outside) FROM letters WHERE packed LIKE '%1'
$$);
CREATE TABLE copies AS SELECT id, packed FROM letters WHERE packed LIKE '%end%';
CREATE TABLE stock_copies AS SELECT id, packed FROM letters WHERE on_host(id) > 0;
SELECT count(*) FROM copies a JOIN stock_copies b USING (id) WHERE pg_column_size(a.packed) <> pg_column_size(b.packed);

-- Values are detoasted only to be kept.
SELECT gpu_cache_drop('letters');
SELECT figure(query, 'Values Detoasted', '{"pg_gpu.enable_cache": "off"}'), figure(query, 'Values Detoasted'), figure(query, 'Values Detoasted')
FROM (VALUES ($$SELECT id FROM letters WHERE outside LIKE '%end 3%'$$)) q (query);

-- A change is seen, whether it is to the value or to its row.
UPDATE letters SET outside = outside || '!' WHERE id = 4;
UPDATE letters SET id = -id WHERE id = 3;
DELETE FROM letters WHERE id = 2;
SELECT id FROM letters WHERE outside ~ 'end [1-4]!?$';
VACUUM letters;
SELECT check_query($$SELECT id FROM letters WHERE outside ~ 'end [1-4]!$'$$);

-- Patterns are matched in values of up to 1 MB. Other operators stop at 64 kB.
INSERT INTO letters (id, packed, outside) SELECT size, prose(1, size) || 'end', prose(2, size) || 'end'
FROM unnest('{70000, 300000, 1000000}'::int[]) size;
SELECT check_query('SELECT id FROM letters WHERE ' || clause) || ': ' || clause FROM lines($$
    packed LIKE '%end'
    outside ~ (md5('51') || ' and é ' || md5('2') || '.*end$')
$$) clause;
INSERT INTO letters (id, packed) VALUES (2000000, repeat('x', 2000000) || 'end');
SELECT check_query('SELECT id FROM letters WHERE ' || clause, 'mostly decided') || ': ' || clause FROM lines($$
    packed LIKE '%end'
    length(packed) > 50000
    packed IS NOT NULL
    upper(outside) LIKE '%END' AND id > 118
$$) clause;
SELECT figure($$SELECT id FROM letters WHERE packed LIKE '%end'$$, 'Rows Rechecked');

-- One long value in a table that had none.
CREATE TABLE notes WITH (autovacuum_enabled = off) AS SELECT id, md5(id::text) AS note FROM generate_series(1, 20000) id;
INSERT INTO notes VALUES (0, repeat('ab', 5000) || 'c');
SELECT check_query($$SELECT id FROM notes WHERE note LIKE '%ababc'$$);

-- More than a chunk has room for, in one process and in several.
CREATE TABLE books WITH (autovacuum_enabled = off, parallel_workers = 2) AS
SELECT id, repeat(md5(id::text), 6000) || id AS body FROM generate_series(1, 300) id;
SELECT check_query($$SELECT id FROM books WHERE body LIKE '%77'$$);
SELECT gpu_cache_drop('books');
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT count(*) FROM books WHERE body LIKE '%7';
SELECT check_query($$SELECT count(*) FROM books WHERE body LIKE '%7'$$);
SET max_parallel_workers_per_gather = 0;
SELECT gpu_cache_drop('books'), load('books') = heap_pages('books');
SELECT figure($$SELECT id FROM books WHERE body LIKE '%77'$$, 'Rows Rechecked');

RESET pg_gpu.enable_query;
SELECT check_whole($$
    SELECT count(*) FROM books WHERE body LIKE '%7'
    SELECT quick, count(*) FROM letters GROUP BY 1
    SELECT a.id, b.quick FROM letters a JOIN letters b ON a.quick = b.quick WHERE a.quick LIKE '%1'
    SELECT id, quick FROM letters ORDER BY quick COLLATE "C", id LIMIT 50
    SELECT id % 2, max(length(quick)), count(outside) FROM letters GROUP BY 1
    SELECT count(*) FROM letters WHERE outside LIKE '%end'
$$);
SELECT check_whole($$
    SELECT max(length(outside)) FROM letters
    SELECT count(*) FROM letters WHERE packed LIKE '%end'
$$, 'fallback');
SELECT whole_outcome(query) = whole_outcome(query, '{"pg_gpu.enabled": "off"}') FROM lines($$
    SELECT id % 2, sum(pg_column_size(quick)) FROM letters WHERE quick LIKE '%1' GROUP BY 1
    SELECT packed, count(*) FROM letters GROUP BY 1
    SELECT id, body FROM books WHERE body LIKE '%77' ORDER BY id
$$) query;
