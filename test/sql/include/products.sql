\set ECHO none
-- Tables to join to "sales". Some products have no id, share one, or have one at the end of its range.
CREATE TABLE products AS
SELECT id, id::int8 AS wide_id, id * 1000003::int8 AS account, id % 100 AS family, (id % 11 / 100.0)::numeric(8, 5) AS discount,
       date '2024-01-01' + id AS launched_on, CASE WHEN id % 2 = 0 THEN 'web' END::varchar AS channel
FROM generate_series(1, 1000) id;
INSERT INTO products (id, family) VALUES (NULL, 7), (7, 7), (-2147483648, 8), (2147483647, 8);
CREATE TABLE stores AS SELECT id, 'store ' || id AS name FROM unnest('{1, 2, 9}'::int[]) id;
CREATE TABLE nothing (LIKE stores);
ANALYZE products, stores, nothing;
\set ECHO all
