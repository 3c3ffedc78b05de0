-- Everyday aggregates and groupings run whole, with stock's results, types and display scales.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/sales.sql
\i :srcdir/sql/include/whole.sql

SELECT check_whole($$
    SELECT count(*) FROM sales
    SELECT count(*), count(price), count(channel) FROM sales WHERE quantity < 10
    SELECT sum(quantity), sum(product), sum(account), sum(price), sum(weight) FROM sales
    SELECT avg(quantity), avg(product), avg(account), avg(price), avg(weight) FROM sales
    SELECT min(quantity), max(account), min(price), max(weight), min(sold_on), max(sold_at) FROM sales
    SELECT min(channel), max(flag) FROM sales
    SELECT bool_and(is_gift), bool_or(is_gift), bool_and(id > 0), bool_or(id < 0) FROM sales
    SELECT sum(price * (1 - discount)), avg(price * quantity), sum(CASE WHEN is_gift THEN price ELSE 0 END) FROM sales
    SELECT count(*) FILTER (WHERE is_gift), sum(price) FILTER (WHERE channel = 'web'), max(id) FILTER (WHERE id < 0) FROM sales
    SELECT sum(price) / count(*) + 1, max(id) - min(id) FROM sales
    SELECT store, count(*), sum(price), avg(discount) FROM sales GROUP BY store ORDER BY store
    SELECT channel, flag, is_gift, sum(quantity) FROM sales WHERE price > 100 GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
    SELECT product, min(price) FROM sales GROUP BY product
    SELECT account, sold_at, count(*) FROM sales GROUP BY 1, 2
    SELECT discount, weight, count(*) FROM sales GROUP BY 1, 2
    SELECT product % 10 + 1, count(*) FROM sales GROUP BY product % 10
    SELECT upper(channel), count(*) FROM sales GROUP BY 1
    SELECT date_trunc('day', sold_at), sum(price) FROM sales GROUP BY 1
    SELECT extract(month FROM sold_on), count(*) FROM sales GROUP BY 1
    SELECT sum(price) FROM sales GROUP BY store ORDER BY 1
    SELECT product FROM sales GROUP BY product HAVING sum(price) > 3000 AND product > 10
    SELECT count(*) FROM sales HAVING min(id) > 1
    SELECT max(total), avg(lines), count(*) FROM (SELECT sum(price) AS total, count(*) AS lines FROM sales GROUP BY product) p
    SELECT lines, count(*) FROM (SELECT count(price) AS lines FROM sales GROUP BY product) p GROUP BY lines
    SELECT DISTINCT store, channel FROM sales
    SELECT DISTINCT ON (store) store, id FROM sales WHERE is_gift ORDER BY store, id DESC
    SELECT count(DISTINCT product) FROM sales WHERE is_gift
    SELECT store, count(DISTINCT channel) FROM sales GROUP BY store
    SELECT count(DISTINCT store), count(DISTINCT product), sum(price) FROM sales
    SELECT count(DISTINCT store), count(*), sum(DISTINCT quantity) FILTER (WHERE is_gift) FROM sales
$$);

-- No rows give one row of NULLs, or no groups.
CREATE TABLE nothing (LIKE sales);
SELECT check_whole($$
    SELECT count(*), sum(price), avg(id), min(weight), bool_and(is_gift) FROM sales WHERE id < 0
    SELECT store, count(*) FROM sales WHERE id < 0 GROUP BY store
    SELECT count(*), sum(price), avg(id), min(weight), bool_and(is_gift) FROM nothing
    SELECT store, count(*) FROM nothing GROUP BY store
    SELECT count(DISTINCT store) FROM nothing
    SELECT count(price), sum(price), avg(price), max(price) FROM sales WHERE id % 19 = 0
$$);

SELECT sum(price * 0 + 1), sum(discount * discount), avg(quantity), pg_typeof(sum(id)), pg_typeof(sum(account)) FROM sales;

-- What the device lacks stays above it, or leaves it only the scan.
SELECT check_whole($$
    SELECT rank(3000) WITHIN GROUP (ORDER BY total) FROM (SELECT sum(price) AS total FROM sales GROUP BY product) p
$$, 'in part');
CREATE AGGREGATE sum(text) (sfunc = textcat, stype = text);
SELECT check_whole($$
    SELECT rank(5) WITHIN GROUP (ORDER BY price) FROM sales WHERE is_gift
    SELECT sum(channel) FROM sales WHERE is_gift
    SELECT sum(on_host(id)) FROM sales WHERE is_gift
$$, 'stock');
SELECT check_placement('SELECT sum(channel) FROM sales WHERE is_gift');

SET pg_gpu.enable_aggregate = off;
\set query 'SELECT store, sum(price) FROM sales WHERE quantity < 10 GROUP BY store'
SELECT check_course(:'query', 'stock'), check_placement(:'query');
RESET pg_gpu.enable_aggregate;

-- A subquery may hide a volatile function, which must see every row.
CREATE SEQUENCE calls;
SELECT count(DISTINCT (SELECT nextval('calls') + 0 * quantity)) FROM sales;

-- Counting a table's rows reads only a column that is NOT NULL, unless a child table may lack that constraint.
CREATE TABLE notes (gone int NOT NULL, body text, sale int NOT NULL);
ALTER TABLE notes DROP gone;
INSERT INTO notes SELECT nullif(n % 2, 0), n * 3 % 700 FROM generate_series(1, 900) n;
ANALYZE notes;
\set query 'SELECT store, count(n.*), count(n) FILTER (WHERE is_gift) FROM sales LEFT JOIN notes n ON sale = id OR sale IS NULL AND id = 1 GROUP BY 1'
SELECT check_course(:'query');
CREATE TABLE drafts () INHERITS (notes);
SELECT check_course(:'query', 'in part');
