-- Of a page of wide rows, only what the device reads is copied. The rows that it returns are still whole.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE wide (id int, tag text, before text, price numeric, k int, after text) WITH (autovacuum_enabled = off);
ALTER TABLE wide ALTER before SET STORAGE EXTERNAL, ALTER after SET STORAGE EXTERNAL;
INSERT INTO wide
SELECT id, nullif(repeat('t', id % 5), 't'), repeat(md5(id::text), CASE WHEN id % 1000 = 0 THEN 200 ELSE 2 + id % 9 END),
       nullif(id % 700, 3) / 4.0, id % 500, repeat(md5((-id)::text), 12)
FROM generate_series(1, 6000) id;
ALTER TABLE wide ADD late int DEFAULT 7;
UPDATE wide SET late = 8 WHERE id % 600 = 0;
DELETE FROM wide WHERE id % 13 = 0;
ANALYZE wide;
SET pg_gpu.chunk_size = '256kB';

CREATE FUNCTION share_in_part(query text, settings jsonb DEFAULT '{}') RETURNS numeric LANGUAGE sql AS $$
    SELECT round((node -> 'Pages Copied in Part')::numeric / (node -> 'Pages Streamed')::numeric, 1)
    FROM gpu_scans(query, 'ANALYZE', '{"pg_gpu.enable_cache": "off", "pg_gpu.read_in_place": "off"}' || settings) node
$$;

SELECT share_in_part(query), check_query(query, 'offloaded'), query FROM lines($$
    SELECT *, ctid, xmin FROM wide WHERE id = 4000
    SELECT * FROM wide WHERE k = 77 AND tag = 'tt'
    SELECT * FROM wide WHERE price IS NULL
    SELECT * FROM wide WHERE late = 8
    SELECT * FROM wide WHERE k < 400
    SELECT id FROM wide WHERE after LIKE '%abcd%'
$$) query;

-- A row that the device leaves undecided comes from the heap too.
SELECT check_filter('wide', '1 / (id - 5000) = 1', 'offloaded');

-- The planner's guess holds only until a chunk comes back.
SELECT share_in_part('SELECT * FROM wide WHERE id - id = 0') < 0.2, check_filter('wide', 'id - id = 0');
SELECT share_in_part('SELECT * FROM wide WHERE id + 0 < 0') > 0.8;

-- A whole query needs nothing but its columns. What enters the cache from such copies is right.
\i :srcdir/sql/include/whole.sql
SELECT check_course('SELECT tag, count(*), sum(price), max(late) FROM wide WHERE id > 0 GROUP BY tag');
SELECT gpu_cache_drop('wide') IS NOT NULL;
\set query 'SELECT tag, count(*), sum(price), sum(k) FROM wide GROUP BY tag ORDER BY tag'
SELECT query_node(top_node(:'query')) -> 'Pages Streamed' = to_jsonb(pg_relation_size('wide') / 8192);
SELECT query_node(top_node(:'query')) -> 'Pages Streamed', check_course(:'query');

-- Pages that are read again would tell of hidden rows.
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM wide WHERE on_host(k) = 1;
SELECT share_in_part('SELECT * FROM barrier WHERE id = 4000');
