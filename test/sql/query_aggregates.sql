-- Statistics, ordered sets, bits, intervals and the aggregates that the host assembles run whole.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/sales.sql
\i :srcdir/sql/include/products.sql
\i :srcdir/sql/include/whole.sql

-- In large groups, in groups of one to three rows, as one group, over no rows, and for each row of another table.
CREATE FUNCTION check_aggregates(calls text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT summary(check_course(format(query, call))) || ': ' || call
    FROM lines(calls) WITH ORDINALITY c (call, place),
         unnest(ARRAY['SELECT store, %s FROM sales GROUP BY 1', 'SELECT id %% 2300, %s FROM sales GROUP BY 1',
                      'SELECT %s FROM sales WHERE id < 500', 'SELECT %s FROM sales WHERE id < 0',
                      'SELECT s.id, g.* FROM stores s, LATERAL (SELECT %s FROM sales WHERE store = s.id) g']) query
    GROUP BY call, place ORDER BY place
$$;
-- Floats may be added in another order.
CREATE FUNCTION about(value float8) RETURNS numeric LANGUAGE sql IMMUTABLE RETURN round(value::numeric, 5);

SELECT check_aggregates($$
    variance(quantity), var_pop(product), var_samp(account), variance(price), var_pop(price * discount)
    stddev(quantity), stddev_pop(product), stddev_samp(account), stddev(price), stddev_pop(discount * 1.07)
    stddev(DISTINCT quantity), variance(price) FILTER (WHERE is_gift), stddev(store * 0.00)
    about(variance(weight)), about(var_pop(weight::real)), about(stddev(weight + 1e9)), about(stddev_pop(price::float8))
    regr_count(price, weight), about(regr_avgx(price, weight)), about(regr_avgy(weight, store)), about(regr_sxx(price, store))
    about(regr_syy(store, weight)), about(regr_sxy(store, weight)), about(covar_pop(weight, store)), about(covar_samp(store, quantity))
    about(corr(weight, quantity)), about(regr_r2(store, weight)), about(regr_slope(weight, store)), about(regr_intercept(weight, store))
    bit_and(quantity | 64::int2), bit_or(-store), bit_xor(account), bit_xor(DISTINCT store), bit_and(id) FILTER (WHERE is_gift)
    sum(sold_at - sold_on), avg(age(sold_at, '2024-03-01')), avg(store * interval '1 month 1 day 1 second')
    percentile_disc(0.5) WITHIN GROUP (ORDER BY price), percentile_disc(0) WITHIN GROUP (ORDER BY channel DESC), percentile_disc(1) WITHIN GROUP (ORDER BY sold_at)
    percentile_cont(0.5) WITHIN GROUP (ORDER BY price), percentile_cont(0.99) WITHIN GROUP (ORDER BY price), percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY weight)
    percentile_cont(0.3) WITHIN GROUP (ORDER BY sold_at - sold_on DESC) FILTER (WHERE is_gift)
    percentile_cont('{0.25, 0.5, 1}'::float8[]) WITHIN GROUP (ORDER BY weight), percentile_disc(ARRAY[0.9, 0.1]) WITHIN GROUP (ORDER BY channel)
    mode() WITHIN GROUP (ORDER BY quantity), mode() WITHIN GROUP (ORDER BY channel DESC), mode() WITHIN GROUP (ORDER BY price) FILTER (WHERE is_gift)
    count(DISTINCT (store, channel)), count(DISTINCT (flag, is_gift)) FILTER (WHERE id > 90), count(DISTINCT price) FILTER (WHERE is_gift)
    min(ARRAY[store, quantity]), max(('10.0.0.' || quantity)::inet), max(price::money), min(id::oid), sum(price::money)
    string_agg(channel, flag ORDER BY price, id), array_agg(price ORDER BY id DESC) FILTER (WHERE is_gift), array_agg(id ORDER BY channel DESC NULLS LAST, id)
    string_agg(DISTINCT channel, ', '), array_agg(DISTINCT store ORDER BY store DESC), jsonb_agg(DISTINCT is_gift)
    jsonb_agg(jsonb_build_object('id', id, 'on', sold_on) ORDER BY id), json_object_agg(id, channel ORDER BY id)::text, sum(weight / 7 ORDER BY id)
$$);

CREATE TABLE odd AS
SELECT id / 4 AS k, ('{1, 2, NaN, 1, Infinity, 3, -Infinity, Infinity, -0, -0, 0.5, 0.5}'::float8[])[id / 2 + 1] AS f, id::float8 AS g
FROM generate_series(0, 27) id;
SELECT check_whole($$
    SELECT k, var_pop(f), stddev(f), variance(f::numeric), stddev_pop(f::numeric) FROM odd GROUP BY k
    SELECT k, regr_sxx(f, g), regr_syy(f, g), regr_sxy(f, g), regr_avgy(f, g), about(corr(f, g)), regr_r2(f, g) IS NULL, regr_slope(g, f) IS NULL FROM odd GROUP BY k
    SELECT k, percentile_cont(0.4) WITHIN GROUP (ORDER BY f), percentile_disc(0.6) WITHIN GROUP (ORDER BY f) FROM odd GROUP BY k
    SELECT store, array_agg(id) FROM (SELECT * FROM sales ORDER BY price, id) sorted GROUP BY store
    SELECT p.id, ids FROM products p JOIN (SELECT product, array_agg(id ORDER BY id) ids FROM sales GROUP BY 1) s ON product = p.id
$$);
SELECT check_whole($$
    SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY weight) FROM sales
    SELECT store, jsonb_object_agg(channel, id) FROM sales GROUP BY 1
$$, 'raises');
SELECT check_whole($$
    SELECT flag, string_agg(channel, '' ORDER BY id) FROM sales JOIN stores USING (id) RIGHT JOIN (SELECT FROM products LIMIT 900) p ON true GROUP BY 1 ORDER BY 1
    SELECT store, rank(20) WITHIN GROUP (ORDER BY quantity) FROM sales GROUP BY 1
$$, 'in part');

-- Grouping sets.
SELECT check_whole($$
    SELECT store, channel, count(*), sum(price), grouping(store, channel) FROM sales GROUP BY ROLLUP (store, channel)
    SELECT store, channel, is_gift, avg(price), grouping(channel), grouping(is_gift, store) FROM sales GROUP BY CUBE (store, channel, is_gift)
    SELECT flag, quantity / 10, count(DISTINCT product), max(store) FROM sales GROUP BY GROUPING SETS (flag, (quantity / 10, store), (), (), flag)
    SELECT store, sum(store), coalesce(store, -1) + 1 FROM sales GROUP BY ROLLUP (store) HAVING store IS NULL OR sum(price) > 300000
    SELECT store, count(*), sum(price) FROM sales WHERE id < 0 GROUP BY ROLLUP (store)
    SELECT flag, quantity, count(DISTINCT store) FROM sales GROUP BY ROLLUP (flag, quantity) ORDER BY flag, quantity
    SELECT flag, quantity, rank() OVER (PARTITION BY grouping(flag, quantity) ORDER BY sum(price)) FROM sales GROUP BY ROLLUP (flag, quantity)
    SELECT store, grouping(store) FROM sales GROUP BY store
    SELECT flag, store, avg(quantity), avg(account) FILTER (WHERE store = 2), sum(id), count(price), max(channel), bool_or(is_gift) FROM sales GROUP BY ROLLUP (flag, store)
    SELECT flag, store FROM sales GROUP BY CUBE (flag, store)
    SELECT id, (SELECT sum(n) FROM (SELECT count(*) + 1 n FROM sales WHERE store = s.id GROUP BY ROLLUP (flag)) counts) FROM stores s
$$);

-- Set operations, by hashing and by sorting.
CREATE VIEW set_queries AS
SELECT format(query, operation) AS query
FROM unnest(ARRAY['INTERSECT', 'INTERSECT ALL', 'EXCEPT', 'EXCEPT ALL', 'UNION']) operation,
     lines($$
        SELECT product, channel FROM sales %s SELECT family, channel FROM products
        SELECT store FROM sales WHERE is_gift %s SELECT store FROM sales WHERE price > 800 ORDER BY 1
        SELECT id FROM nothing %s SELECT store FROM sales
        SELECT discount::float8 FROM sales %s SELECT id FROM nothing
        SELECT FROM sales %s SELECT FROM products
        SELECT id, (SELECT count(*) FROM (SELECT quantity FROM sales WHERE store = s.id %s SELECT family FROM products) both_sides) FROM stores s
     $$) query;
SELECT summary(check_course(query)) FROM set_queries;
SET enable_hashagg = off;
SELECT summary(check_course(query)) FROM set_queries;

-- An aggregate with no order of its own gets a table's rows in heap order, however its segments interleave.
\i :srcdir/sql/include/cache.sql
CREATE TABLE items (id int, k int) PARTITION BY RANGE (id);
CALL create_pages('early', 60);
CALL create_pages('late', 0);
INSERT INTO late SELECT id + 2000, k FROM early;
ALTER TABLE items ATTACH PARTITION late FOR VALUES FROM (2000) TO (4000);
ALTER TABLE items ATTACH PARTITION early FOR VALUES FROM (0) TO (2000);
ANALYZE items;
SELECT load('items');
UPDATE items SET k = 3 WHERE id % (9 * 22) = 1;
SELECT load('items');
CREATE VIEW unordered AS SELECT lines($$
    SELECT string_agg(id::text, ',') FROM early WHERE k < 4
    SELECT array_agg(id), json_agg(id + 1)::text FROM items WHERE k IN (2, 3)
    SELECT array_agg(id) FROM early WHERE id % 2 = 1 AND (k > (SELECT avg(k) FROM late) OR id IN (SELECT k FROM late))
    WITH kept AS MATERIALIZED (SELECT * FROM early WHERE k < 4) SELECT array_agg(id) FROM (SELECT id FROM kept UNION ALL SELECT id FROM late WHERE k = 3) both_sides
$$) AS query;
SELECT check_course(query) FROM unordered;
BEGIN;
UPDATE items SET k = 2 WHERE id % (13 * 22) = 30;
SELECT check_course(query) FROM unordered;
ROLLBACK;
