-- pgvector's distances are bounded on the device. Without that extension this is skipped: kind_vectors_1.out.
SELECT NOT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') AS skip \gset
\if :skip
\quit
\endif
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/dice.sql
\i :srcdir/sql/include/top_rows.sql
\i :srcdir/sql/include/whole.sql
SET pg_gpu.enable_query = off;
CREATE EXTENSION vector;

CREATE FUNCTION some_vector(dimensions int) RETURNS vector VOLATILE LANGUAGE sql
RETURN (SELECT array_agg(hashint8(seed * 100000 + i) / 2e9::float8) FROM nextval('rolls') seed, generate_series(1, dimensions) i);
CREATE TABLE items AS
SELECT id, some_vector(3) AS tiny, some_vector(100)::vector(100) AS small, some_vector(768) AS large,
       some_vector(5)::halfvec AS tiny_half, some_vector(1501)::halfvec AS large_half
FROM generate_series(1, 500) id;
INSERT INTO items (id) VALUES (0);
CREATE TABLE distances AS
SELECT format(form, name, other) AS distance
FROM items, LATERAL (VALUES ('tiny', tiny::text), ('small', small::text), ('large', large::text), ('tiny_half', tiny_half::text),
                            ('large_half', large_half::text)) c (name, other),
     unnest(ARRAY['%I <-> %L', '%I <#> %L', '%I <=> %L', '%I <+> %L', 'inner_product(%I, %L)']) form
WHERE id = 1;

-- The limit is one row's own distance, and so is as close a call as there can be.
SELECT summary(check_query(format('SELECT id FROM items WHERE %s %s %s', distance, relation, edge), 'mostly decided'))
FROM distances, attempt(format('SELECT %s FROM items WHERE id = 7', distance), '{}') a (edge), unnest('{<, >=}'::text[]) relation;
SELECT summary(verdict)
FROM distances, (VALUES ('true', 'ASC'), ('id % 3 = 1', 'DESC')) v (clause, direction),
     check_top_rows(format('SELECT id, %s FROM items WHERE %s ORDER BY 2 %s LIMIT 10', distance, clause, direction)) verdict;
SELECT max(figure(format('SELECT id FROM items ORDER BY %s LIMIT 5', distance), 'Actual Rows')) < 100 FROM distances;

SELECT check_queries($$
    SELECT id FROM items ORDER BY large <-> (SELECT large FROM items WHERE id = 9 LIMIT 1) LIMIT 3
    SELECT id FROM items WHERE l2_distance(tiny, '[0, 0, 0]') < 0.5 AND 1 - cosine_distance(tiny, '[1, 1, 1]') > 0.5
    SELECT id FROM items WHERE tiny <-> tiny < 1
    SELECT id FROM items WHERE tiny <-> '[1, 2]' < 1
    SELECT id FROM items ORDER BY tiny <-> NULL, id LIMIT 3
$$, 'anywhere');
SELECT figure('SELECT id FROM items ORDER BY large <-> (SELECT large FROM items WHERE ctid = ''(0,1)'') LIMIT 3', 'Actual Rows') < 30;
SET plan_cache_mode = force_generic_plan;
PREPARE nearest(vector, int) AS SELECT id FROM items ORDER BY tiny <-> $1 LIMIT $2;
EXECUTE nearest('[1, 0, 0]', 2);
EXECUTE nearest('[0, 1, 0]', 3);
SELECT figure($$EXECUTE nearest('[0, 1, 0]', 3)$$, 'Actual Rows') < 100;
RESET plan_cache_mode;

-- Zeros, ties, and sums that overflow or vanish.
CREATE TABLE extremes AS
SELECT row_number() OVER () AS id, ARRAY[x, y]::vector AS v
FROM unnest('{0, -0, 1, -1, 1e-45, 1e-25, 1e-19, 1e19, 3e38, -3e38}'::float4[]) x, unnest('{0, 1, 1.0000001, 1e-23, 3e38}'::float4[]) y;
CREATE TABLE far_distances AS
SELECT format('v %s %L', operator, other) AS distance
FROM unnest('{<->, <#>, <=>, <+>}'::text[]) operator, unnest(ARRAY['[0, 0]', '[1, 1]', '[1e-23, 0]', '[3e38, -3e38]']) other;
SELECT summary(check_filter('extremes', distance || test, 'offloaded')) FROM far_distances, unnest('{> 0, <= 1}'::text[]) test;
SELECT summary(verdict)
FROM far_distances, unnest('{ASC, DESC}'::text[]) direction,
     check_top_rows(format('SELECT id FROM extremes ORDER BY %s %s, id LIMIT 4', distance, direction), 'offloaded') verdict;

RESET pg_gpu.enable_query;
SELECT summary(check_course(format(form, distance))) FROM distances, unnest(ARRAY[
    'SELECT id, %1$s FROM items ORDER BY %1$s LIMIT 10',
    'SELECT id %% 3, count(*) FROM items WHERE %s < 0.9 GROUP BY 1']) form;
SELECT check_whole($$
    SELECT a.id, b.id FROM items a JOIN items b ON a.id = b.id + 1 ORDER BY a.large <=> b.large LIMIT 5
    SELECT id FROM items WHERE id % 2 = 0 ORDER BY large <-> (SELECT large FROM items WHERE id = 9) LIMIT 3
    SELECT id FROM extremes ORDER BY v <=> '[1, 1]' DESC, id LIMIT 4
$$);

-- A table is not too small for a device if its vectors, which are out of line, are many.
CREATE TABLE many WITH (autovacuum_enabled = off) AS
SELECT id, array_fill(id % 1000, ARRAY[600])::vector AS v FROM generate_series(1, 12000) id;
VACUUM ANALYZE many;
SELECT wait_for_older_writers();
SELECT gpu_cache_load('many') < 100;
SELECT explained(format('SELECT id FROM many ORDER BY v <-> %L LIMIT 1', v), 'COSTS off', '{"pg_gpu.force": "off"}') ~ 'Gpu'
FROM many WHERE id = 1;

-- An approximate index gives rows of its own, so a plan that uses one is left alone.
CREATE INDEX items_graph ON items USING hnsw (small vector_l2_ops) WITH (m = 2, ef_construction = 4);
ANALYZE items;
SET hnsw.ef_search = 3;
SELECT format('SELECT id FROM items ORDER BY small <-> %L LIMIT 10', small) AS search FROM items WHERE id = 2 \gset
SELECT explained(:'search', 'COSTS off') = explained(:'search', 'COSTS off', '{"pg_gpu.enabled": "off"}'),
       explained(:'search', 'COSTS off') ~ 'items_graph';
SELECT check_course(:'search', 'stock') ~ '^ok';
SELECT check_course(format('SELECT count(*) FROM items WHERE id IN (%s)', :'search'), 'stock') ~ '^ok';
SELECT DISTINCT reason FROM gpu_explain(:'search');
SELECT check_course(replace(:'search', '<->', '<=>'));
SET enable_indexscan = off;
SELECT check_course(:'search');
