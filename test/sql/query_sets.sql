-- Functions that return sets run in a whole query: unnest and jsonb's on the device, and the rest on the host.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/sales.sql
\i :srcdir/sql/include/whole.sql

CREATE TABLE posts AS
SELECT id, CASE id % 9 WHEN 0 THEN NULL WHEN 1 THEN '{}' WHEN 2 THEN '{{a, b}, {c, NULL}}' WHEN 3 THEN '[4:5]={x, yy}'
                       ELSE ARRAY['t' || id % 13, 'u' || id % 5, NULL] END::text[] AS tags,
       ARRAY[id / 7.0::real, id % 3] AS scores, ARRAY[id * 0.25, NULL] AS amounts,
       CASE id % 6 WHEN 0 THEN NULL WHEN 1 THEN '[]' WHEN 2 THEN '[null, true, false, 1.50, "a"]'
                   ELSE jsonb_build_array(jsonb_build_object('sku', 's' || id % 11, 'n', id % 4), id % 3) END AS items
FROM generate_series(1, 2000) id;
ANALYZE posts;

SELECT check_whole($$
    SELECT tag, count(*) FROM posts, unnest(tags) tag GROUP BY 1
    SELECT unnest(tags), count(*) FROM posts GROUP BY 1
    SELECT id, tag, place FROM posts, unnest(tags) WITH ORDINALITY t (tag, place) WHERE tag <> 'u1' ORDER BY id, place
    SELECT id, tag, score FROM posts, unnest(tags, scores) t (tag, score) ORDER BY 1, 2, 3
    SELECT * FROM (SELECT id, unnest(tags) || '!', unnest(amounts) FROM posts) s ORDER BY 1, 2, 3
    SELECT id, tag FROM posts LEFT JOIN LATERAL unnest(tags) tag ON tag > 'b'
    SELECT count(*) FROM posts WHERE EXISTS (SELECT FROM unnest(tags) tag WHERE tag LIKE 't1%')
    SELECT id, (SELECT sum(amount) FROM unnest(amounts) amount) FROM posts
    SELECT item ->> 'sku', sum((item ->> 'n')::int) FROM posts, jsonb_array_elements(items) item GROUP BY 1
    SELECT item, count(*) FROM posts, jsonb_array_elements(items) item GROUP BY 1
    SELECT item, count(*) FROM posts, jsonb_array_elements_text(items) item WHERE id % 6 < 3 GROUP BY 1
    SELECT items -> 0, items -> 3, items -> 4 FROM posts ORDER BY id
    SELECT n, count(*) FROM posts, generate_series(1, id % 5) n GROUP BY 1
    SELECT word, count(*) FROM posts, regexp_split_to_table(tags[1] || ' and ' || id % 3, ' ') word GROUP BY 1
    SELECT jsonb_object_keys(items -> 0), count(*) FROM posts WHERE id % 6 > 2 GROUP BY 1
    SELECT day, count(id) FROM generate_series((SELECT min(sold_on) FROM sales), (SELECT max(sold_on) + 5 FROM sales), '1 day') day LEFT JOIN sales ON sold_on = day GROUP BY 1 ORDER BY 1
$$);
SELECT check_whole($$
    SELECT day, coalesce(sum(price), 0) FROM generate_series(date '2023-12-25', '2024-01-20', '1 day') day LEFT JOIN sales ON sold_on = day GROUP BY 1 ORDER BY 1
$$, 'in part');
SELECT check_whole($$
    SELECT count(*) FROM posts, jsonb_array_elements(items -> 0)
    SELECT count(*) FROM posts, generate_series(1, 5, id % 3)
$$, 'raises');

-- The fields of a function's rows are host calls.
CREATE TYPE share AS (part int, gone int, label text COLLATE "C");
ALTER TYPE share DROP ATTRIBUTE gone;
CREATE FUNCTION shares(whole int) RETURNS SETOF share LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN QUERY SELECT n, nullif(n, 2)::text COLLATE "C" FROM generate_series(1, whole) n;
    RETURN NEXT NULL;
END $$;
SELECT check_whole($$
    SELECT key, value, count(*) FROM posts, jsonb_each_text(items -> 0) WHERE id % 6 > 2 GROUP BY 1, 2
    SELECT id, e.* FROM posts, jsonb_each(jsonb_build_object('id', id, 'tags', tags)) WITH ORDINALITY e WHERE id < 50 ORDER BY id, key
    SELECT label, sum(part), count(*) FROM posts, shares(id % 4) WHERE part IS DISTINCT FROM 1 GROUP BY 1
    SELECT DISTINCT r.* FROM posts, ROWS FROM (shares(id % 3), unnest(tags)) r
    SELECT count(*), count(part), count(label) FROM posts LEFT JOIN LATERAL shares(id % 4) ON part > 1
    SELECT count(*), max(label) FROM posts, unnest(ARRAY[(id, 'a')::share, NULL]) u
$$);

-- A recursion that has an end enters as the host's rows.
SELECT check_whole($$
    WITH RECURSIVE months (start) AS (SELECT date '2023-11-01' UNION ALL SELECT (start + interval '1 month')::date FROM months WHERE start < '2025-01-01') SELECT start, count(id) FROM months LEFT JOIN sales ON date_trunc('month', sold_on) = start GROUP BY 1
$$, 'in part');
SELECT check_whole($$
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers) SELECT count(*) FROM (TABLE numbers LIMIT 5) few JOIN sales ON store = n
$$, 'stock');
SELECT check_whole($$
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n * 2 FROM numbers WHERE n > 0) SELECT count(*) FROM (TABLE numbers LIMIT 5) few JOIN sales ON store = n
$$, 'fallback');
