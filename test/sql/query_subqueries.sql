-- Subqueries, WITH queries, views and UNION ALL run whole, and the device's work adds no error.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/sales.sql
\i :srcdir/sql/include/products.sql
\i :srcdir/sql/include/whole.sql

CREATE VIEW totals AS SELECT store, sum(price) AS total FROM sales GROUP BY store;
SELECT check_whole($$
    SELECT id FROM sales WHERE price > (SELECT 1.9 * avg(price) FROM sales)
    SELECT id, (SELECT name FROM nothing) FROM sales WHERE id < 9 ORDER BY id
    SELECT id FROM sales s WHERE price > (SELECT 1.5 * avg(price) FROM sales WHERE quantity = s.quantity) AND id < 500
    SELECT name, (SELECT count(*) FROM sales WHERE store = t.id), (SELECT max(price) FROM sales WHERE store < t.id) FROM stores t
    SELECT id, (SELECT name FROM stores WHERE id = s.store) FROM sales s
    SELECT name FROM stores t WHERE (SELECT count(*) FROM products p WHERE family = t.id AND id > (SELECT min(id) FROM sales WHERE store = t.id AND product = p.id)) > 0
    SELECT id FROM sales WHERE product NOT IN (SELECT id FROM products WHERE family = 9)
    SELECT id FROM sales WHERE product NOT IN (SELECT id FROM products WHERE family = 7)
    SELECT id FROM sales WHERE store NOT IN (SELECT id FROM nothing)
    SELECT id FROM sales WHERE (store, quantity) NOT IN (SELECT id, id FROM stores)
    SELECT id FROM sales WHERE id < 10 OR product IN (SELECT id FROM products WHERE family = 9)
    SELECT id, store IN (SELECT id FROM stores), product IN (SELECT id FROM products WHERE family = 7) FROM sales
    SELECT id, EXISTS (SELECT FROM stores WHERE id > s.quantity), store > ALL (SELECT id FROM stores WHERE id < 5) FROM sales s
    SELECT name, s.* FROM stores t, LATERAL (SELECT flag, count(*) FROM sales WHERE store = t.id GROUP BY 1) s
    SELECT store FROM sales GROUP BY store HAVING sum(price) > (SELECT sum(price) / 7 FROM sales)
    SELECT name, total FROM totals JOIN stores ON id = store WHERE total = (SELECT max(total) FROM totals WHERE store < 3)
    WITH t AS (SELECT product, count(price) AS lines FROM sales GROUP BY 1) SELECT a.product FROM t a JOIN t b ON b.product = a.product + 1 AND a.lines < b.lines
    SELECT channel, count(*) FROM (SELECT channel FROM sales UNION ALL SELECT channel FROM products UNION ALL SELECT name FROM stores) u GROUP BY 1
    SELECT store, sum(price) FROM sales GROUP BY 1 UNION ALL SELECT NULL, sum(discount) FROM products
    SELECT store FROM sales UNION SELECT id FROM stores
$$);

-- The device computes for rows that stock's plan may never reach. Then that plan decides whether there is an error.
SELECT check_whole($$
    SELECT id, (SELECT id FROM products WHERE id = s.product) FROM sales s
    SELECT count(*) FROM sales WHERE id = (SELECT id FROM stores)
    SELECT name, (SELECT sum(100 / (store - 2)) FROM sales WHERE store = t.id) FROM stores t
$$, 'raises');
SELECT check_whole($$
    SELECT id, CASE WHEN product <> 7 THEN (SELECT id FROM products WHERE id = s.product) END FROM sales s
    SELECT count(*) FROM sales WHERE id < 0 AND id = (SELECT id FROM stores) OR id = 1
$$, 'fallback');

SELECT whole_outcome($$
    SELECT count(*) FROM sales WHERE channel LIKE 'zz%' AND id IN (SELECT id FROM products WHERE 1 / (family - 5) < 100)
$$, settings) ~ '^1 rows' FROM unnest(ARRAY['{}', '{"pg_gpu.enabled": "off"}']::jsonb[]) settings;
CREATE TABLE countdown AS SELECT id / 1000 AS k, 50000 - id AS rest FROM generate_series(1, 50000) id;
CREATE INDEX ON countdown (k);
VACUUM ANALYZE countdown;
SELECT check_whole('SELECT k, sum(100 / rest) FROM countdown GROUP BY k ORDER BY k LIMIT 10', 'fallback');

-- A hash join whose outer side has no rows never builds its table, though that side is a GpuScan.
CREATE TABLE facts AS SELECT id % 30000 AS k, md5(id::text) AS word FROM generate_series(1, 100000) id;
CREATE TABLE dimension AS SELECT generate_series(1, 2000) AS id;
VACUUM ANALYZE facts, dimension;
SELECT FROM wait_for_older_writers(), gpu_cache_load('dimension');
SET pg_gpu.enable_query = off;
\set query 'SELECT count(*) FROM facts WHERE word LIKE ''zz%'' AND k IN (SELECT id FROM dimension WHERE 1 / (id - 5) < 100)'
SELECT check_query(:'query', 'offloaded');

-- Nor does one whose inner side has no rows read the other, where PostgreSQL would build first.
SET enable_nestloop = off;
SET enable_mergejoin = off;
CREATE TABLE handful AS SELECT generate_series(1, 12) AS id;
ANALYZE handful;
SELECT check_query($$SELECT count(*) FROM (SELECT id FROM handful ORDER BY id LIMIT 10 OFFSET 50) h
    JOIN (SELECT id % 300 AS id FROM dimension GROUP BY 1 HAVING 1 / (min(id) - min(id)) < 100) d USING (id)$$, 'anywhere');
