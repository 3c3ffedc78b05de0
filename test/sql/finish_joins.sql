-- The keys of a hash join's small side filter the scan of its large side, and never cost it a row.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/finish_shared/sales.sql

SET enable_mergejoin = off;
SET enable_nestloop = off;
CREATE TABLE products AS
SELECT id, id::int8 AS wide_id, id * 1000003::int8 AS account, id % 100 AS family, (id % 11 / 100.0)::numeric(8, 5) AS discount,
       date '2024-01-01' + id AS launched_on, CASE WHEN id % 2 = 0 THEN 'web' END::varchar AS channel
FROM generate_series(1, 1000) id;
INSERT INTO products (id, family) VALUES (NULL, 7), (7, 7), (-2147483648, 8), (2147483647, 8);
CREATE TABLE stores AS SELECT id FROM generate_series(1, 2) id;
ANALYZE products, stores;

SELECT check_work('Join Filter Keys', $$
    SELECT s.id, p.id FROM sales s JOIN products p ON p.id = s.product WHERE p.family = 7 ORDER BY 1
    SELECT s.id FROM sales s JOIN products p ON p.id = s.product WHERE p.family = 8 AND s.is_gift ORDER BY 1
    SELECT s.id FROM sales s JOIN products p ON p.wide_id = s.product WHERE p.family = 7 ORDER BY 1
    SELECT s.id FROM sales s JOIN products p ON p.account = s.account WHERE p.family = 7 ORDER BY 1
    SELECT s.id FROM sales s JOIN products p ON p.launched_on = s.sold_on WHERE p.family = 9 ORDER BY 1
    SELECT s.id FROM sales s JOIN products p ON p.id = s.product AND p.id % 7 = s.store WHERE p.family < 9 ORDER BY 1
    SELECT s.id FROM sales s JOIN products p ON p.id = s.product AND s.id > p.id * 5 WHERE p.family = 7 ORDER BY 1
    SELECT id FROM sales WHERE product IN (SELECT id FROM products WHERE family = 7) ORDER BY 1
    SELECT id FROM sales s WHERE EXISTS (SELECT FROM products WHERE id = s.product AND family = 7) ORDER BY 1
    SELECT s.id FROM sales s JOIN products p ON p.id = s.product WHERE p.family + 1 = 0
    SELECT t.id, sum(price) FROM sales s, products p, stores t WHERE (p.id, t.id) = (product, store) AND family < 9 GROUP BY 1 ORDER BY 1
$$);

-- Keys that are equal without being the same bytes, and expressions.
SELECT check_queries($$
    SELECT s.id FROM sales s JOIN products p ON p.discount = s.discount WHERE p.id = 3 ORDER BY 1
    SELECT s.id FROM sales s JOIN products p ON p.channel = s.channel WHERE p.id < 3 ORDER BY 1
    SELECT s.id FROM sales s JOIN (VALUES ('A    '::char(5)), ('B')) v (flag) USING (flag) ORDER BY 1
    SELECT s.id FROM sales s JOIN (VALUES ('-0'::float4), ('NaN'), (0.25)) v (weight) USING (weight) ORDER BY 1
    SELECT s.id FROM sales s JOIN (VALUES (4294967297), (2)) v (product) USING (product) ORDER BY 1
    SELECT s.id FROM sales s JOIN products p ON p.id = s.product + 1 WHERE p.family = 7 ORDER BY 1
$$, 'anywhere');

-- These need the rows that have no partner.
SELECT check_work('Join Filter Keys', $$
    SELECT s.id, p.id FROM sales s LEFT JOIN products p ON p.id = s.product AND p.family = 7 WHERE is_gift ORDER BY 1
    SELECT s.id, t.id FROM sales s FULL JOIN stores t ON t.id = s.store ORDER BY 1
    SELECT id FROM sales s WHERE is_gift AND NOT EXISTS (SELECT FROM products WHERE id = s.product AND family = 7) ORDER BY 1
    SELECT id FROM sales WHERE is_gift AND product NOT IN (SELECT id FROM products WHERE family = 9) ORDER BY 1
    SELECT id FROM sales WHERE is_gift AND (id < 10 OR product IN (SELECT id FROM products WHERE family = 9)) ORDER BY 1
$$, 'stock');

-- So does whatever counts or limits the rows between the scan and the join.
SELECT check_queries($$
    SELECT s.id FROM (SELECT * FROM sales WHERE is_gift LIMIT 900) s JOIN stores t ON t.id = s.store ORDER BY 1
    SELECT s.n FROM (SELECT store, row_number() OVER () AS n FROM sales WHERE is_gift) s JOIN stores t ON t.id = s.store ORDER BY 1
    SELECT a.id FROM sales a LEFT JOIN sales b ON b.id = a.id + 1 JOIN stores t ON t.id = COALESCE(b.store, 1) ORDER BY 1
    WITH w AS MATERIALIZED (SELECT * FROM sales WHERE is_gift) SELECT count(*), (SELECT count(*) FROM w) FROM w JOIN stores t ON t.id = w.store
$$, 'anywhere');

-- A small side that outgrows work_mem is joined in batches, and the filter needs the keys of all.
SET work_mem = '64kB';
CREATE TABLE returns AS SELECT id * 2 AS id, repeat('x', 200) AS reason FROM generate_series(1, 1500) id;
ANALYZE returns;
SELECT check_query('SELECT s.*, reason FROM sales s JOIN returns USING (id) ORDER BY id', 'anywhere');
RESET work_mem;

\set query 'SELECT s.id FROM sales s JOIN products p ON p.id = s.product WHERE p.family = 7 AND s.id > 0'
SELECT node ->> 'Relation Name', (node -> 'Actual Rows')::numeric < 500,
       (node -> 'Actual Rows')::numeric + (node -> 'Rows Removed by Device Filter')::numeric = 5000
FROM working_nodes(:'query', 'Join Filter Keys') node;

SET pg_gpu.enable_join_filter = off;
SELECT check_work('Join Filter Keys', :'query' || ' ORDER BY 1', 'stock'), check_placement(:'query');
RESET pg_gpu.enable_join_filter;

-- A subquery that runs while the hash table is half built must not start the partitions that will probe it.
CREATE TABLE parted (LIKE sales) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF parted FOR VALUES FROM (0) TO (2500);
CREATE TABLE late PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE sales;
ANALYZE parted;
SELECT wait_for_older_writers();
SELECT gpu_cache_load('parted') > 0;
\set joins '{"pg_gpu.enable_aggregate": "off"}'
SELECT outcome(query, :'joins') = stock_outcome(query), EXISTS (SELECT FROM working_nodes(query, 'Join Filter Keys'))
FROM lines($$
    SELECT s.id FROM parted s JOIN products p ON p.id = s.product WHERE p.family < (SELECT min(id) FROM parted WHERE id > 5) ORDER BY 1
    SELECT s.id FROM parted s JOIN products p ON p.id = s.product WHERE p.id < 9 OR p.id IN (SELECT id FROM parted WHERE id % 99 = 0) ORDER BY 1
$$) query;

-- A volatile function in a subquery is called for every row, with a partner or without.
CREATE SEQUENCE calls;
SELECT count(*) FROM sales s JOIN products p ON p.id = s.product
WHERE p.family = 7 AND s.id > 0 AND (SELECT nextval('calls') + s.id) > 0;
SELECT currval('calls');
