-- Compressed and out-of-line values that are not cached are rechecked by the backend, and cost only their own rows.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE documents (id int, packed text, outside text, uncompressed text, n numeric, tail int);
ALTER TABLE documents ALTER outside SET STORAGE EXTERNAL, ALTER uncompressed SET STORAGE PLAIN;
INSERT INTO documents
SELECT id, CASE WHEN id % 100 = 1 THEN repeat('pq', 3000) || 'end' ELSE 'p' || id % 5 END,
       CASE WHEN id % 100 = 2 THEN repeat('z', 9000) || 'end' ELSE 'z' || id % 5 END,
       CASE WHEN id % 100 = 3 THEN repeat('u', 7000) || 'end' ELSE 'u' || id % 5 END,
       CASE WHEN id % 100 = 4 THEN repeat('1234', 3000)::numeric ELSE id END, id % 7
FROM generate_series(1, 1000) id;
SELECT count(pg_column_compression(packed)), count(pg_column_compression(n)),
       pg_relation_size((SELECT reltoastrelid FROM pg_class WHERE oid = 'documents'::regclass)) > 0
FROM documents;

SELECT check_filters('documents', $$
    packed = 'p1'
    packed <> 'p1'
    packed LIKE '%qend'
    packed IN ('p2', 'p3')
    outside LIKE 'zz%'
    outside NOT LIKE '%end'
    outside = packed
    uncompressed LIKE '%uend'
    n > 990
    tail = 1 OR outside LIKE '%end'
$$, 'mostly decided');
SELECT check_filters('documents', $$
    packed = repeat('pq', 3000) || 'end'
    outside = (SELECT outside FROM documents WHERE id = 2)
$$, 'offloaded');

-- Stepping over such a value, or testing it for null, does not need it.
SELECT check_filter('documents', 'tail = 1');
SELECT check_filter('documents', 'outside IS NOT NULL', 'mostly decided');

SELECT figure($$SELECT id FROM documents WHERE outside LIKE '%end'$$, 'Rows Rechecked', '{"pg_gpu.enable_cache": "off"}');

-- The planner charges for the rechecks, but only to a scan that reads the TOASTed column.
CREATE TABLE bulky (id int, title text, body text);
ALTER TABLE bulky ALTER body SET STORAGE EXTERNAL;
INSERT INTO bulky SELECT id, md5(id::text), repeat(md5(id::text), 80) FROM generate_series(1, 2000) id;
VACUUM ANALYZE bulky;
CREATE FUNCTION cost_of(clause text) RETURNS numeric LANGUAGE sql
RETURN (explained('SELECT count(*) FROM bulky WHERE ' || clause, 'FORMAT JSON')::jsonb #> '{0, Plan, Total Cost}')::numeric;
SELECT cost_of($$body LIKE '%ab%'$$) - cost_of($$title LIKE '%ab%'$$) > 30;
-- A row that another clause rejects needs no recheck.
SELECT cost_of($$body LIKE '%ab%' AND id < 20$$) - cost_of($$title LIKE '%ab%' AND id < 20$$) < 3;
SELECT check_query($$SELECT count(*) FROM bulky WHERE body LIKE '%ab%'$$, 'offloaded');
