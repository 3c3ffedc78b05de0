-- Window functions run whole, over every kind of frame.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/sales.sql
\i :srcdir/sql/include/products.sql
\i :srcdir/sql/include/whole.sql

SELECT check_whole($$
    SELECT id, row_number() OVER (PARTITION BY store ORDER BY price, id) FROM sales
    SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w FROM sales WINDOW w AS (PARTITION BY channel ORDER BY quantity DESC)
    SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w FROM sales WINDOW w AS (PARTITION BY id / 2)
    SELECT id, rank() OVER (ORDER BY is_gift NULLS FIRST, discount), rank() OVER (PARTITION BY flag ORDER BY weight) FROM sales
    SELECT id, ntile(7) OVER w, ntile(1) OVER w, ntile(9999) OVER w, ntile(NULL) OVER w FROM sales WINDOW w AS (PARTITION BY product % 300 ORDER BY id)
    SELECT id, lag(price) OVER w, lead(channel, 2) OVER w, lag(id, store - 3, -id) OVER w, lead(upper(channel), 700, 'none') OVER w FROM sales WINDOW w AS (PARTITION BY store ORDER BY id)
    SELECT id, lag(id, 2147483647) OVER w, lead(id, -2147483648, 0) OVER w, lag(id, 0) OVER w FROM sales WINDOW w AS (ORDER BY id)
    SELECT id, sum(price) OVER w, count(*) OVER w, avg(weight) OVER w, max(channel) OVER w, price / sum(price) OVER w FROM sales WINDOW w AS (PARTITION BY store)
    SELECT id, count(*) OVER (), min(sold_on) OVER (), stddev(quantity) OVER () FROM sales WHERE is_gift
    SELECT id, sum(quantity) FILTER (WHERE is_gift) OVER (ORDER BY sold_on) FROM sales
    SELECT id, string_agg(flag, '') OVER (PARTITION BY product ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM sales
    SELECT sold_on, sum(sum(price)) OVER (ORDER BY sold_on), rank() OVER (ORDER BY count(*)) FROM sales GROUP BY 1 ORDER BY 1
    SELECT row_number() OVER (), * FROM (SELECT product, sum(price) FROM sales GROUP BY 1 ORDER BY 2, 1) ranked
    SELECT s.id, rank() OVER (PARTITION BY family ORDER BY price) FROM sales s JOIN products p ON p.id = product
    SELECT id, sum(id) OVER (ORDER BY id), lag(id) OVER (ORDER BY id), count(*) OVER () FROM sales WHERE id < 0
    SELECT id, (SELECT max(r) FROM (SELECT rank() OVER (ORDER BY quantity) r FROM sales WHERE store = s.id) ranks) FROM stores s
    SELECT id, (SELECT sum(r) FROM (SELECT count(*) OVER (PARTITION BY flag) r FROM sales WHERE store = s.id) ranks) FROM stores s
$$);

-- PostgreSQL stops a window by a clause on its rank, and may then drop that clause.
SELECT check_whole($$
    SELECT * FROM (SELECT id, store, row_number() OVER (PARTITION BY store ORDER BY price DESC, id) r FROM sales) s WHERE r <= 3
    SELECT * FROM (SELECT id, rank() OVER (ORDER BY quantity) r FROM sales) s WHERE r = 101
    SELECT * FROM (SELECT id, dense_rank() OVER (PARTITION BY store ORDER BY quantity) r, rank() OVER (PARTITION BY flag ORDER BY price) q FROM sales) s WHERE r < 4 AND 900 > q
    SELECT * FROM (SELECT id, count(*) OVER (PARTITION BY store ORDER BY id) r FROM sales) s WHERE r < 5
$$);

-- Every frame. Over ROWS, and for a value by its place, the order has no ties.
CREATE FUNCTION frames(before text, after text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT format('BETWEEN %s AND %s EXCLUDE %s', first, last, exclusion)
    FROM unnest(ARRAY['UNBOUNDED PRECEDING', before || ' PRECEDING', 'CURRENT ROW', after || ' FOLLOWING']) WITH ORDINALITY a (first, i),
         unnest(ARRAY[after || ' PRECEDING', 'CURRENT ROW', before || ' FOLLOWING', 'UNBOUNDED FOLLOWING']) WITH ORDINALITY b (last, j),
         unnest(ARRAY['NO OTHERS', 'CURRENT ROW', 'GROUP', 'TIES']) exclusion
    WHERE i <= j + 1
$$;
CREATE TABLE few AS SELECT * FROM sales WHERE id <= 300;
SELECT kind, summary(check_course(format('SELECT id, %s FROM few WINDOW w AS (PARTITION BY is_gift ORDER BY %s %s)', functions, kind, frame)))
FROM (VALUES ('id ROWS', 'first_value(price) OVER w, last_value(channel) OVER w, nth_value(id, store) OVER w, sum(price) OVER w'),
             ('store DESC GROUPS', 'count(*) OVER w, avg(price) OVER w, min(channel) OVER w, last_value(store) OVER w'),
             ('nullif(quantity, 7) NULLS FIRST RANGE', 'sum(weight) OVER w, max(price) OVER w, bit_xor(id) OVER w, var_pop(price) OVER w'),
             ('price DESC RANGE', 'sum(account) OVER w, bool_and(store > 2) OVER w, nth_value(price, 2) OVER w')) kinds (kind, functions),
     frames('3', '2') frame
GROUP BY kind ORDER BY kind COLLATE "C";

CREATE TABLE odd AS
SELECT id, ('{NaN, Infinity, -Infinity, -0, 0, 1.5, 2}'::float8[])[id % 8] AS f, ('{NaN, Infinity, -Infinity, 1.50, 2, 2.125, 1e20}'::numeric[])[id % 8] AS n,
       ('{infinity, -infinity}'::date[])[id] AS d, timestamp '2024-01-25' + id * interval '7 hours' AS t
FROM generate_series(1, 200) id;
SELECT check_whole($$
    SELECT id, count(*) OVER (ORDER BY sold_on RANGE '6 days' PRECEDING) FROM sales
    SELECT id, sum(price) OVER (ORDER BY sold_at RANGE BETWEEN '1 day' PRECEDING AND '90 minutes' FOLLOWING) FROM sales
    SELECT id, count(*) OVER (ORDER BY sold_at DESC RANGE BETWEEN '1 month' PRECEDING AND '1 month' FOLLOWING) FROM sales
    SELECT id, count(*) OVER (ORDER BY t RANGE BETWEEN CURRENT ROW AND '1 month' FOLLOWING), count(*) OVER (ORDER BY t RANGE '1 month' PRECEDING) FROM odd
    SELECT id, count(*) OVER (ORDER BY sold_at - sold_on RANGE '30 days' PRECEDING) FROM sales
    SELECT id, count(*) OVER (ORDER BY f RANGE BETWEEN 0.5 PRECEDING AND 1.5 FOLLOWING), count(*) OVER (ORDER BY n DESC RANGE 0.5 PRECEDING) FROM odd
    SELECT id, count(*) OVER (ORDER BY d RANGE BETWEEN '1 day' PRECEDING AND '1 day' FOLLOWING) FROM odd
    SELECT id, sum(n) OVER w, avg(n) OVER w, sum(f) OVER w, stddev(nullif(n, 1e20)) OVER w, avg(t - '2024-01-01') OVER w FROM odd WINDOW w AS (ORDER BY id ROWS 1 PRECEDING)
    SELECT id, count(*) OVER (ORDER BY id ROWS BETWEEN 9000000000 PRECEDING AND 9000000000 FOLLOWING) FROM odd
$$);

SELECT check_whole($$
    SELECT ntile(0) OVER (ORDER BY id) FROM sales
    SELECT nth_value(id, quantity) OVER (ORDER BY id) FROM sales
    SELECT sum(id) OVER (ORDER BY id ROWS -1 PRECEDING) FROM sales
    SELECT lag(id) OVER (ORDER BY id ROWS NULL PRECEDING) FROM sales
    SELECT sum(id) OVER (ORDER BY sold_at RANGE '-1 day' PRECEDING) FROM sales
    SELECT lag(1 / quantity) OVER (ORDER BY id) FROM sales
$$, 'raises');
SELECT check_whole($$
    SELECT array_agg(id) OVER (ORDER BY id) FROM sales WHERE id < 99
    SELECT ntile(store) OVER (ORDER BY id) FROM sales
$$, 'in part');
SELECT check_whole('SELECT id, row_number() OVER () FROM sales', 'stock');

-- Limits for each outer row, and with ties.
SELECT check_whole($$
    SELECT p.id, s.* FROM products p, LATERAL (SELECT id, price FROM sales WHERE product = p.id ORDER BY sold_at DESC LIMIT 1) s
    SELECT p.id, s.* FROM products p LEFT JOIN LATERAL (SELECT id FROM sales WHERE product = p.id ORDER BY price, id LIMIT 2 OFFSET 4) s ON true
    SELECT id, (SELECT price FROM sales WHERE store = s.id ORDER BY channel, id LIMIT 1) FROM stores s
    SELECT id, (SELECT count(*) FROM (SELECT FROM sales WHERE store = s.id LIMIT 40) first) FROM stores s
    SELECT s.id, t.* FROM stores s, LATERAL (SELECT id FROM sales WHERE store = s.id ORDER BY quantity FETCH FIRST 20 ROWS WITH TIES) t
    SELECT quantity FROM sales ORDER BY quantity FETCH FIRST 101 ROWS WITH TIES
    SELECT quantity FROM sales ORDER BY quantity OFFSET 150 FETCH FIRST 0 ROWS WITH TIES
    SELECT price FROM sales ORDER BY price DESC OFFSET 5 FETCH FIRST 2 ROWS WITH TIES
$$);

-- Only the rows that can lead their group are sorted.
CREATE FUNCTION sorted_rows(query text) RETURNS bigint LANGUAGE sql
RETURN (SELECT max((step ->> 'Actual Rows')::numeric) FROM steps(query) step WHERE step ->> 'Step Type' = 'Sort');
CREATE TABLE scores AS
SELECT id, nullif(id % 8, 7) AS game, CASE WHEN id % 1001 > 0 THEN id * 7919 % 2503 END AS points, md5(id::text) COLLATE "C" AS player
FROM generate_series(1, 9000) id UNION ALL VALUES (0, 99, 5, 'alone');
ANALYZE scores;
SELECT check_course(query), sorted_rows(query) < 900 AS are_few FROM lines($$
    SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY game ORDER BY points DESC, id) n FROM scores) r WHERE n <= 3
    SELECT * FROM (SELECT id, rank() OVER w n, dense_rank() OVER w FROM scores WINDOW w AS (PARTITION BY game ORDER BY points / 9)) r WHERE 8 > n
    SELECT * FROM (SELECT id, rank() OVER (ORDER BY points NULLS FIRST) n FROM scores) r WHERE n = 9
    SELECT * FROM (SELECT id, dense_rank() OVER (PARTITION BY game, id % 3 ORDER BY player) n FROM scores) r WHERE n = 1
    SELECT DISTINCT ON (game) game, id FROM scores ORDER BY game, points DESC NULLS LAST, id
    SELECT a.id, b.id FROM scores a, LATERAL (SELECT id FROM scores WHERE game = a.id ORDER BY player LIMIT 2 OFFSET 2) b WHERE a.id < 9
    SELECT * FROM (SELECT id, dense_rank() OVER (PARTITION BY game ORDER BY points / 99) n FROM scores) r WHERE n <= 2
    SELECT * FROM (SELECT id, rank() OVER w n, lead(id) OVER w FROM scores WINDOW w AS (PARTITION BY game ORDER BY id)) r WHERE n < 3
    SELECT * FROM (SELECT id, rank() OVER (PARTITION BY game ORDER BY points) n FROM scores) r WHERE n <> 2
    SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY game ORDER BY id) n FROM scores) r WHERE n <= 2 OR id = 5000
$$) query;

-- Aggregates that go over their rows again get a list of each frame's.
SELECT check_whole($$
    SELECT id, round(stddev(weight) OVER w * 1e4), round(corr(weight, id) OVER w * 1e4), sum(id) OVER w FROM sales WINDOW w AS (PARTITION BY store ORDER BY id ROWS 6 PRECEDING)
    SELECT id, array_agg(price) OVER w, string_agg(channel, flag) FILTER (WHERE is_gift) OVER w FROM sales WINDOW w AS (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 3 FOLLOWING EXCLUDE CURRENT ROW)
    SELECT id, jsonb_agg(quantity) OVER w, regr_count(weight, store) OVER w FROM sales WINDOW w AS (PARTITION BY flag ORDER BY id RANGE BETWEEN 2 FOLLOWING AND 5 FOLLOWING)
    SELECT id, round(var_pop(points::float8) OVER (ORDER BY points GROUPS 1 PRECEDING EXCLUDE TIES)::numeric, 4) FROM scores
    SELECT array_agg(id) OVER (ORDER BY id ROWS 1 PRECEDING) FROM sales WHERE id < 0
$$);
SELECT check_whole($$SELECT id, round(stddev(id::float8) OVER (ORDER BY id ROWS 1500 PRECEDING)) FROM scores WHERE id < 2600$$, 'fallback');
