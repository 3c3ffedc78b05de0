-- ORDER BY, LIMIT and OFFSET run whole, and give stock's order.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/sales.sql
\i :srcdir/sql/include/whole.sql

SELECT check_whole($$
    SELECT * FROM sales ORDER BY account DESC
    SELECT id FROM sales ORDER BY price, id
    SELECT id FROM sales ORDER BY price DESC NULLS LAST, id DESC
    SELECT id FROM sales ORDER BY channel NULLS FIRST, flag DESC, is_gift, weight, sold_on DESC, id
    SELECT id FROM sales ORDER BY upper(channel) || quantity, id OFFSET 4000
    SELECT * FROM sales WHERE is_gift ORDER BY price, id LIMIT 10
    SELECT * FROM sales ORDER BY price DESC, id LIMIT 300
    SELECT * FROM sales ORDER BY price * (1 - discount) DESC NULLS LAST, id LIMIT 10
    SELECT * FROM sales ORDER BY is_gift, id LIMIT 2
    SELECT id FROM sales ORDER BY id > 3, is_gift DESC NULLS LAST, id % 2 DESC, price, id LIMIT 9
    SELECT id FROM sales ORDER BY nullif(id % 3, 1) NULLS FIRST, nullif(id % 2, 0) DESC, id DESC LIMIT 9
    SELECT id FROM sales ORDER BY id > 4990 DESC, nullif(id % 2, 1) NULLS FIRST, weight, id LIMIT 30
    SELECT * FROM sales ORDER BY channel, id DESC LIMIT 5 OFFSET 1248
    SELECT * FROM sales ORDER BY id LIMIT 10 OFFSET 4995
    SELECT * FROM sales ORDER BY id LIMIT 10 OFFSET 5000
    SELECT * FROM sales WHERE id < 0 ORDER BY id LIMIT 10
    SELECT id FROM sales ORDER BY id LIMIT 0
    SELECT id FROM sales ORDER BY id LIMIT NULL OFFSET 1500
    SELECT id FROM sales ORDER BY id LIMIT 9223372036854775807 OFFSET 1500
    SELECT product, sum(price) FROM sales GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20
    SELECT sum(price) FROM (SELECT price FROM sales ORDER BY weight, id LIMIT 100) lightest
    SELECT id FROM (SELECT * FROM sales ORDER BY price, id LIMIT 100) cheapest ORDER BY sold_at DESC LIMIT 7
$$);
SELECT check_whole($$
    SELECT id FROM sales ORDER BY id LIMIT -1
    SELECT id FROM sales ORDER BY CASE WHEN length(channel) / quantity > 0 THEN channel ELSE 'none' END
$$, 'raises');

-- Values that differ only beyond a double's precision or a string's first bytes, and special values.
CREATE TABLE close AS
SELECT id, 9223372036854775807 - id * 7 % 3000 AS i, 1e20 + id * 7 % 3000 * 1e-10 AS n, ('a long prefix ' || id * 7 % 3000) COLLATE "C" AS s,
       ('{NaN, -NaN, Infinity, -Infinity, 0, -0, 1e-320, -1}'::float8[])[id % 200] AS f,
       ('{NaN, Infinity, -Infinity, 1e30, -1e30, 1e-6, 2, 2.000}'::numeric[])[id % 200] AS wide
FROM generate_series(1, 3000) id;
SELECT check_whole($$
    SELECT id FROM close ORDER BY i LIMIT 3
    SELECT id FROM close ORDER BY n DESC LIMIT 3
    SELECT id FROM close ORDER BY s LIMIT 3
    SELECT id FROM close ORDER BY f DESC NULLS LAST, id LIMIT 70
    SELECT id FROM close ORDER BY f, id
    SELECT id FROM close ORDER BY wide DESC NULLS LAST, id LIMIT 70
    SELECT id FROM close ORDER BY wide, id
$$);

SET pg_gpu.enable_top_rows = off;
SELECT count(*) FROM steps('SELECT id FROM sales ORDER BY price, id LIMIT 5') step WHERE step ->> 'Step Type' = 'Limit';
