\set ECHO none
-- The table "sales", and checks that the device did a query's work beyond its filter.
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
       ('{web, app, phone, NULL}'::text[])[id % 4 + 1] AS channel,
       ('{A, NR}'::char(2)[])[id % 2 + 1] AS flag,
       date '2024-01-01' + id * 3 % 366 AS sold_on,
       timestamptz '2024-01-01 00:00+00' + id * interval '1:45:13' AS sold_at
FROM generate_series(1, 5000) id;
ANALYZE sales;

CREATE TYPE work AS ENUM ('Aggregates', 'Top Rows', 'Join Filter Keys');

-- The nodes of a statement's plan that do such work.
CREATE FUNCTION working_nodes(statement text, work work, options text DEFAULT 'ANALYZE', settings jsonb DEFAULT '{}')
RETURNS SETOF jsonb LANGUAGE sql AS $$
    SELECT node FROM gpu_scans(statement, options, settings) node
    WHERE CASE work WHEN 'Aggregates' THEN node ->> 'Custom Plan Provider' = 'GpuAggregate' ELSE node ? work::text END
$$;

-- check_query() for each line of a block. The placement is that of the work: 'decided', 'offloaded' if rows may be
-- rechecked, or 'stock' if it must be left to PostgreSQL.
CREATE FUNCTION check_work(work work, queries text, expected placement DEFAULT 'decided') RETURNS SETOF text
LANGUAGE sql AS $$
    SELECT coalesce('FAILED, ' || CASE
               WHEN expected = 'stock' THEN CASE WHEN nodes > 0 THEN 'offloaded' END
               WHEN nodes = 0 THEN 'not offloaded'
               WHEN expected = 'decided' AND rechecked > 0 THEN rechecked || ' rows rechecked'
           END || '; ', '') || verdict || ': ' || query
    FROM lines(queries) query, check_query(query, 'anywhere') verdict,
         LATERAL (SELECT count(*) AS nodes, sum((node -> 'Rows Rechecked')::numeric) AS rechecked
                  FROM working_nodes(query, work, 'ANALYZE ' || (verdict NOT LIKE '%ERROR%')::text) node) plan
$$;

-- How many rows leave the nodes that do such work.
CREATE FUNCTION rows_passed_on(statement text, work work, settings jsonb DEFAULT '{}') RETURNS numeric LANGUAGE sql
RETURN (SELECT sum((node -> 'Actual Rows')::numeric)::bigint FROM working_nodes(statement, work, 'ANALYZE', settings) node);
\set ECHO all
