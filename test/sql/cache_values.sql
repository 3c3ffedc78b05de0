-- A value that comes back from the device is, bit for bit, the one in the heap.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql
\i :srcdir/sql/include/all_types.sql

-- Also names the columns for which some row had to be fetched from the heap.
CREATE FUNCTION check_columns(rel regclass, clause text) RETURNS text LANGUAGE sql AS $$
    SELECT concat_ws(E'\n', summary(verdict || ': ' || name),
                     string_agg(name || ': ' || verdict, E'\n') FILTER (WHERE verdict LIKE 'ok, %'))
    FROM columns_of(rel) name, check_resident(format('SELECT %s FROM %s WHERE %s', as_stored(name), rel, clause)) verdict
$$;

CALL create_all_types(700);
SELECT load('all_types') = heap_pages('all_types');
SELECT check_columns('all_types', 'k <> 3');
SELECT check_resident('SELECT * FROM all_types WHERE k <> 3');

-- Segments of one page choose their encodings for themselves.
SET pg_gpu.chunk_size = '8kB';
SELECT gpu_cache_drop('all_types');
SELECT load('all_types') = heap_pages('all_types');
SELECT check_columns('all_types', 'k <> 4');
RESET pg_gpu.chunk_size;

-- Compressed, out of line, and with a long header on a short value. Each costs only its own row.
CREATE TABLE documents (k int, packed text, outside text, plain text, plain_number numeric, number numeric, list int[])
WITH (autovacuum_enabled = off);
ALTER TABLE documents ALTER outside SET STORAGE EXTERNAL, ALTER plain SET STORAGE PLAIN, ALTER plain_number SET STORAGE PLAIN;
INSERT INTO documents
SELECT id % 10, CASE WHEN id % 100 = 1 THEN repeat('pq', 3000) ELSE 'p' || id % 5 END,
       CASE WHEN id % 100 = 2 THEN repeat('z', 9000) ELSE 'z' || id % 5 END,
       CASE WHEN id % 100 = 4 THEN repeat('u', 7000) ELSE 'u' || id % 5 END, id * 0.5,
       CASE WHEN id % 100 = 5 THEN repeat('1234', 3000)::numeric ELSE id END,
       array_fill(id, ARRAY[CASE WHEN id % 100 = 6 THEN 5000 ELSE 2 END])
FROM generate_series(1, 500) id;
SELECT load('documents') = heap_pages('documents');
SELECT check_columns('documents', 'k <> 3');
SELECT check_resident($$SELECT k FROM documents WHERE outside LIKE 'zz%'$$);

-- Columns that old tuples lack, and one that they still have.
CREATE TABLE altered WITH (autovacuum_enabled = off) AS SELECT 'gone' AS gone, id % 10 AS k FROM generate_series(1, 500) id;
ALTER TABLE altered DROP gone, ADD absent text, ADD number int8 DEFAULT -7, ADD word text DEFAULT 'old',
    ADD long text DEFAULT repeat('long', 100), ADD amount numeric DEFAULT 1.50, ADD wide numeric DEFAULT 1e60,
    ADD zero float8 DEFAULT '-0', ADD span interval DEFAULT '1 day', ADD list int[] DEFAULT '{1, NULL}';
INSERT INTO altered (k) VALUES (1);
INSERT INTO altered VALUES (1, 'here', NULL, NULL, 'old', 1.5, 1, 0, '24 hours', '{}');
SELECT load('altered') = heap_pages('altered');
SELECT check_columns('altered', 'k <> 3');
