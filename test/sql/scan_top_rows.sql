-- For ORDER BY with LIMIT, a GpuScan passes on only the rows that can be among the first.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/sales.sql
\i :srcdir/sql/include/top_rows.sql

SELECT check_top_rows($$
    SELECT * FROM sales ORDER BY account DESC LIMIT 10
    SELECT * FROM sales WHERE is_gift ORDER BY price, id LIMIT 10
    SELECT * FROM sales ORDER BY price DESC, id LIMIT 300
    SELECT * FROM sales ORDER BY price DESC NULLS LAST, id LIMIT 10
    SELECT * FROM sales ORDER BY price NULLS FIRST, id DESC LIMIT 10
    SELECT * FROM sales ORDER BY price * (1 - discount) DESC NULLS LAST, id LIMIT 10
    SELECT * FROM sales ORDER BY weight, sold_on DESC, id LIMIT 10
    SELECT * FROM sales ORDER BY sold_at DESC LIMIT 10 OFFSET 200
    SELECT * FROM sales ORDER BY id LIMIT 10 OFFSET 4995
    SELECT * FROM sales WHERE id % 1000 = 0 ORDER BY id DESC LIMIT 10
    SELECT * FROM sales WHERE id < 0 ORDER BY id LIMIT 10
$$);

-- Ties in the first key are all needed, whether a later key breaks them or they are kept.
SELECT check_top_rows($$
    SELECT * FROM sales ORDER BY store, md5(id::text) DESC LIMIT 5
    SELECT * FROM sales ORDER BY quantity, channel, id LIMIT 5 OFFSET 98
    SELECT quantity FROM sales ORDER BY quantity DESC LIMIT 150
$$);
SELECT check_queries($$
    SELECT id FROM (SELECT id FROM sales ORDER BY quantity FETCH FIRST 101 ROWS WITH TIES) first ORDER BY id
    SELECT id FROM (SELECT id FROM sales ORDER BY price DESC FETCH FIRST 1 ROW WITH TIES) first ORDER BY id
$$, 'anywhere');

-- A generic plan learns its bounds when it runs.
SET plan_cache_mode = force_generic_plan;
PREPARE bounded(int8, int8) AS SELECT id FROM sales ORDER BY id DESC LIMIT $1 OFFSET $2;
EXECUTE bounded(2, 3);
SELECT bounds, figure('EXECUTE bounded' || bounds, 'Actual Rows') < (SELECT count(*) / 2 FROM sales)
FROM unnest(ARRAY['(2, 3)', '(2, NULL)', '(NULL, 3)', '(20000, 0)']) bounds;
EXECUTE bounded(-1, 0);
RESET plan_cache_mode;

-- Values that differ only beyond a double's precision, special values, and rows that the device cannot rank or filter.
CREATE TABLE close AS
SELECT id, 9223372036854775807 - id * 7 % 1000 AS i, 1e20 + id * 7 % 1000 * 1e-10 AS n,
       ('{NaN, -NaN, Infinity, -Infinity, 0, -0, 1e-320, -1}'::float8[])[id % 200] AS f,
       ('{NaN, Infinity, -Infinity, 1e60, -1e60, 1e-60, 2, 2.000}'::numeric[])[id % 200] AS wide,
       CASE WHEN id % 3 = 0 THEN repeat('long', 2000) ELSE 'short' END AS note
FROM generate_series(1, 1000) id;
SELECT check_top_rows($$
    SELECT id FROM close ORDER BY i LIMIT 3
    SELECT id FROM close ORDER BY n DESC LIMIT 3
    SELECT id FROM close ORDER BY f DESC NULLS LAST, id LIMIT 7
    SELECT id FROM close ORDER BY f, id LIMIT 13
    SELECT id FROM close ORDER BY wide DESC NULLS LAST, id LIMIT 17
    SELECT id FROM close ORDER BY wide, id LIMIT 17
    SELECT id FROM close WHERE note LIKE 's%' ORDER BY id LIMIT 10
    SELECT id FROM close WHERE note LIKE 'l%' ORDER BY id DESC LIMIT 10
$$, 'offloaded');

-- Whatever drops or adds rows between the scan and the limit must be allowed for.
SELECT check_queries($$
    SELECT id FROM sales WHERE is_gift AND on_host(id) > 4000 ORDER BY id LIMIT 5
    SELECT DISTINCT quantity FROM sales WHERE is_gift ORDER BY quantity LIMIT 5
    SELECT quantity, count(*) FROM sales WHERE is_gift GROUP BY quantity ORDER BY quantity LIMIT 5
    SELECT id, count(*) OVER () FROM sales WHERE is_gift ORDER BY id LIMIT 5
    SELECT id, generate_series(1, id / 4000) FROM sales WHERE is_gift ORDER BY id LIMIT 5
    SELECT a.id FROM sales a JOIN sales b ON a.id = b.id + 4000 WHERE a.is_gift ORDER BY a.id LIMIT 5
    SELECT id FROM (SELECT * FROM sales WHERE is_gift ORDER BY id OFFSET 0) s WHERE id > 4000 LIMIT 5
    SELECT id FROM sales WHERE is_gift ORDER BY id LIMIT 0
    SELECT id FROM sales WHERE is_gift ORDER BY id LIMIT NULL OFFSET 1500
    SELECT id FROM sales WHERE is_gift ORDER BY id LIMIT 9223372036854775807 OFFSET 1500
    SELECT id FROM sales WHERE is_gift ORDER BY id LIMIT -1
    SELECT id FROM sales WHERE is_gift ORDER BY channel, id LIMIT 5
$$, 'anywhere');

-- A locked row may be skipped or found changed, so any row can be needed.
SELECT check_top_rows('SELECT id FROM sales WHERE is_gift ORDER BY id LIMIT 5 FOR UPDATE SKIP LOCKED', 'stock');

SET plan_cache_mode = force_generic_plan;
PREPARE page(int, int) AS SELECT id FROM sales WHERE is_gift ORDER BY id DESC LIMIT $1 OFFSET $2;
EXECUTE page(1, 0);
EXECUTE page(2, 1000);
EXECUTE page(NULL, 1566);

RESET pg_gpu.chunk_size;
\set query 'SELECT id FROM sales WHERE id > 0 ORDER BY product, id LIMIT 10'
SELECT figure(:'query', 'Actual Rows') < 1000, figure(:'query', 'Actual Rows', '{"pg_gpu.enable_cache": "off"}') < 1000;
SELECT (node -> 'Actual Rows')::numeric + (node -> 'Rows Removed by Device Filter')::numeric = 5000
FROM ranking_scans(:'query') node;
SELECT explained(:'query', 'COSTS off') ~ '^Limit\n.*Sort\n.*Custom Scan \(GpuScan\) on sales\n.*Top Rows: ';

SET pg_gpu.enable_top_rows = off;
SELECT check_top_rows(:'query', 'stock'), check_placement(:'query');
RESET pg_gpu.enable_top_rows;

-- Every row must reach a volatile sort key, and a stable limit may differ when it is read again.
CREATE SEQUENCE calls;
SELECT check_top_rows($$
    SELECT id FROM sales WHERE is_gift ORDER BY id, nextval('calls') LIMIT 3
    SELECT id FROM sales WHERE is_gift ORDER BY id, (SELECT nextval('calls') + id) LIMIT 3
    SELECT id FROM sales WHERE is_gift ORDER BY id FETCH FIRST length(current_setting('DateStyle')) ROWS WITH TIES
$$, 'stock');

-- Each rescan starts afresh, and each partition and worker has a threshold of its own.
SET pg_gpu.chunk_size = '32kB';
CREATE TABLE parted (LIKE sales) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF parted FOR VALUES FROM (0) TO (2500);
CREATE TABLE late PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE sales;
ANALYZE parted;
SELECT check_top_rows($$
    SELECT * FROM generate_series(0, 3) n, LATERAL (SELECT id FROM sales WHERE id > n * 1000 ORDER BY id LIMIT 2) s
    SELECT id FROM parted ORDER BY price, id LIMIT 5 OFFSET 2
$$);
SELECT check_query('SELECT * FROM generate_series(1, 3) n, LATERAL (SELECT id FROM sales WHERE is_gift ORDER BY id LIMIT n * n * n) s',
                   'anywhere');
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET pg_gpu.enable_cache = off;
\set query 'SELECT id FROM sales ORDER BY price, id LIMIT 5'
SELECT check_top_rows(:'query'), (SELECT node -> 'Parallel Aware' FROM ranking_scans(:'query') node);
