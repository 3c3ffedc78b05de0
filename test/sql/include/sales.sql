\set ECHO none
-- The table "sales", with a column of each everyday type.
SET TimeZone = 'America/New_York';
SET DateStyle = 'ISO';

CREATE TABLE sales AS
SELECT id,
       nullif(id % 7, 0) AS store,
       id * 7919 % 1009 AS product,
       (id % 50)::int2 AS quantity,
       id * 1000003::int8 AS account,
       CASE WHEN id % 19 > 0 THEN id * 7919 % 100003 / 100.0 - 50 END::numeric(12, 2) AS price,
       (id % 11 / 100.0)::numeric(4, 2) AS discount,
       (id * 31 % 400)::float8 / 4 AS weight,  -- quarters, whose sum is the same in any order
       CASE WHEN id % 17 > 0 THEN id % 3 = 0 END AS is_gift,
       ('{web, app, phone, NULL}'::text[])[id % 4 + 1] COLLATE "C" AS channel,
       ('{A, NR}'::char(2)[])[id % 2 + 1] COLLATE "C" AS flag,
       date '2024-01-01' + id * 3 % 366 AS sold_on,
       timestamptz '2024-01-01 00:00+00' + id * interval '1:45:13' AS sold_at
FROM generate_series(1, 5000) id;
ANALYZE sales;
\set ECHO all
