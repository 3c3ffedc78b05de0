-- Compressed and out-of-line values are rechecked by the backend, and cost only their own rows.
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
