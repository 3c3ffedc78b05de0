-- Every kind of join runs whole, on keys of every kind, with stock's rows.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/sales.sql
\i :srcdir/sql/include/products.sql
\i :srcdir/sql/include/whole.sql

SELECT check_whole($$
    SELECT s.id, p.id FROM sales s JOIN products p ON p.id = s.product WHERE p.family = 7
    SELECT s.id FROM sales s JOIN products p ON p.id = s.product WHERE p.family = 8 AND s.is_gift
    SELECT s.id FROM sales s JOIN products p ON p.id = s.product AND p.id % 7 = s.store WHERE p.family < 9
    SELECT s.id FROM sales s JOIN products p ON p.id = s.product AND s.id > p.id * 5 WHERE p.family = 7
    SELECT s.id FROM sales s JOIN products p ON p.id = s.product WHERE p.family + 1 = 0
    SELECT t.name, sum(price) FROM sales s, products p, stores t WHERE (p.id, t.id) = (product, store) AND family < 9 GROUP BY 1
    SELECT s.id, p.id FROM sales s LEFT JOIN products p ON p.id = s.product AND p.family = 7 WHERE is_gift
    SELECT s.id, coalesce(p.family, -1), p.one FROM sales s LEFT JOIN (SELECT *, 1 AS one FROM products) p ON p.id = s.product AND s.is_gift
    SELECT s.id, t.name FROM sales s RIGHT JOIN stores t ON t.id = s.store
    SELECT s.id, t.name FROM sales s FULL JOIN stores t ON t.id = s.store
    SELECT s.id, p.id FROM sales s FULL JOIN products p ON p.id = s.product AND s.id < 3 * p.id
    SELECT a.id FROM sales a LEFT JOIN sales b ON b.id = a.id + 1 JOIN stores t ON t.id = COALESCE(b.store, 1)
    SELECT id FROM sales WHERE product IN (SELECT id FROM products WHERE family = 7)
    SELECT id FROM stores WHERE name < 'store 2' AND id IN (SELECT p.id FROM products p, sales WHERE p.id = product) AND id IN (SELECT a.store FROM sales a, sales b WHERE a.store = b.store AND b.id < 9)
    SELECT id FROM stores WHERE name < 'store 2' AND id IN (SELECT wide_id FROM products p, sales WHERE wide_id = product) AND id IN (SELECT a.store FROM sales a, sales b WHERE a.store = b.store AND b.id < 9)
    SELECT id FROM stores WHERE name < 'store 2' AND id IN (SELECT a.product FROM sales a, sales b WHERE a.product = b.product) AND id IN (SELECT a.store FROM sales a, products b WHERE a.store = b.family)
    SELECT id FROM sales s WHERE EXISTS (SELECT FROM products WHERE id = s.product AND family <> s.quantity)
    SELECT id FROM sales s WHERE NOT EXISTS (SELECT FROM products WHERE id = s.product AND family = 7)
    SELECT name FROM stores t WHERE NOT EXISTS (SELECT FROM sales WHERE store = t.id)
$$);

-- Keys that are equal without being the same bytes, and expressions.
CREATE TABLE keys AS
SELECT id, md5((id % 40)::text)::uuid AS uuid, repeat('long key ', id % 5) || id % 40 AS text, round(id % 40, id % 3) AS number,
       (id % 40 || ' hours')::interval AS span, (id % 3 || ' days')::interval AS days, ('A' || repeat(' ', id % 3))::bpchar AS flag,
       ('{-0, NaN, 0.25, NULL}'::float4[])[id % 4 + 1] AS weight, (id % 2) * 4294967296 + id AS wide, nullif(id % 7, 0) AS store
FROM generate_series(1, 100) id;
ANALYZE keys;
SELECT check_whole($$
    SELECT a.id, b.id FROM keys a JOIN keys b USING (uuid)
    SELECT a.id, b.id FROM keys a JOIN keys b USING (text)
    SELECT a.id, b.id, a.number, b.number FROM keys a JOIN keys b USING (number)
    SELECT a.id, b.id FROM keys a JOIN keys b ON a.span = b.days
    SELECT a.id, b.id FROM keys a JOIN keys b USING (uuid, text, number, store)
    SELECT a.id, b.id FROM keys a JOIN keys b ON a.store IS NOT DISTINCT FROM b.store
    SELECT s.id, k.id FROM sales s JOIN keys k USING (flag) WHERE k.id < 4
    SELECT s.id, k.id FROM sales s JOIN keys k USING (weight)
    SELECT s.id, k.id FROM sales s JOIN keys k ON k.wide = s.product
    SELECT s.id, k.id FROM sales s JOIN keys k ON k.number = s.quantity
    SELECT s.id FROM sales s JOIN products p ON p.wide_id = s.product WHERE p.family = 7
    SELECT s.id FROM sales s JOIN products p ON p.account = s.account WHERE p.family = 7
    SELECT s.id FROM sales s JOIN products p ON p.launched_on = s.sold_on WHERE p.family = 9
    SELECT s.id FROM sales s JOIN products p ON p.launched_on = date_trunc('day', s.sold_at) WHERE p.family = 9
    SELECT s.id FROM sales s JOIN products p ON p.discount = s.discount WHERE p.id = 3
    SELECT s.id FROM sales s JOIN products p ON p.channel = s.channel WHERE p.id < 3
    SELECT s.id FROM sales s JOIN products p ON p.id = s.product + 1 WHERE p.family = 7
$$);

-- Many matches, one key that has nearly all of them, no keys at all, and empty sides.
SELECT check_whole($$
    SELECT count(*), sum(a.id * 3 + b.id) FROM sales a JOIN sales b USING (quantity)
    SELECT count(*), sum(s.id + p.family) FROM sales s JOIN products p ON least(s.id, 2) = least(p.id, 2) AND p.family < 9
    SELECT s.id, t.name FROM sales s, stores t WHERE s.id < 100
    SELECT t.name, count(*) FROM sales s JOIN stores t ON s.quantity BETWEEN t.id AND 2 * t.id GROUP BY 1
    SELECT t.name, s.id FROM stores t LEFT JOIN sales s ON s.store > t.id AND s.id < 50
    SELECT s.id FROM sales s JOIN nothing n ON n.id = s.store
    SELECT s.id, n.name FROM sales s LEFT JOIN nothing n ON n.id = s.store
    SELECT s.id, n.name FROM sales s FULL JOIN nothing n ON n.id = s.store
    SELECT id FROM sales s WHERE NOT EXISTS (SELECT FROM nothing WHERE id = s.store)
$$);

-- One side's keys filter the other as early as they can, but never below what counts or limits its rows.
SELECT step -> 'Actual Rows' FROM steps('SELECT s.id FROM sales s JOIN products p ON p.id = s.product WHERE p.family = 7') step
WHERE step ->> 'Relation Name' = 'sales';
SELECT check_whole($$
    SELECT s.id FROM (SELECT * FROM sales WHERE is_gift ORDER BY id LIMIT 900) s JOIN stores t ON t.id = s.store
    SELECT s.* FROM (SELECT store, count(*) AS lines FROM sales GROUP BY 1) s JOIN stores t ON t.id = s.store
    SELECT s.* FROM (SELECT quantity, min(store) AS store FROM sales GROUP BY 1) s JOIN stores t ON t.id = s.store
    WITH w AS MATERIALIZED (SELECT * FROM sales WHERE is_gift) SELECT count(*), (SELECT count(*) FROM w) FROM w JOIN stores t ON t.id = w.store
$$);

-- Any other plan enters as the host's rows.
SELECT check_whole($$
    SELECT s.id FROM sales s JOIN (VALUES (4294967297), (2)) v (product) USING (product)
    SELECT n, sum(price) FROM generate_series(0, 9) n LEFT JOIN sales ON store = n GROUP BY n
    SELECT s.id, word FROM sales s JOIN string_to_table('web,fax,app', ',') word ON word = channel
$$, 'in part');

SET pg_gpu.enable_join_filter = off;
\set query 'SELECT s.id FROM sales s JOIN products p ON p.id = s.product WHERE p.family = 7 AND s.id > 0'
SELECT check_course(:'query', 'stock'), check_placement(:'query');
RESET pg_gpu.enable_join_filter;

-- A volatile function in a subquery is called for every row, with a partner or without.
CREATE SEQUENCE calls;
SELECT count(*) FROM sales s JOIN products p ON p.id = s.product
WHERE p.family = 7 AND s.id > 0 AND (SELECT nextval('calls') + s.id) > 0;
SELECT currval('calls');
