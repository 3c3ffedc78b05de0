-- Aggregates, top rows and join filters inside larger plans: partitions, rescans, workers and prepared statements.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/finish_shared/sales.sql

SET enable_mergejoin = off;
CREATE TABLE picks AS SELECT id * 10 AS product, id % 3 AS family FROM generate_series(1, 30) id;

-- One partition has its columns in another order, and one is empty.
CREATE TABLE parted (id int, store int, product int, price numeric(12, 2)) PARTITION BY RANGE (id);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (2000);
CREATE TABLE parted_high (price numeric(12, 2), product int, store int, id int);
ALTER TABLE parted ATTACH PARTITION parted_high FOR VALUES FROM (2000) TO (6000);
CREATE TABLE parted_empty PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT id, store, product, price FROM sales;
ANALYZE picks, parted;

\set totals 'SELECT store, count(*), avg(price), max(id) FROM parted GROUP BY store ORDER BY store'
\set first 'SELECT id FROM parted ORDER BY price, id LIMIT 5 OFFSET 2'
\set joined 'SELECT id FROM parted JOIN picks USING (product) ORDER BY id'
SELECT check_work('Aggregates', :'totals'), count(*) FROM working_nodes(:'totals', 'Aggregates');
SELECT check_work('Aggregates', 'SELECT sum(price), count(*) FROM parted WHERE id > 2500');
SELECT check_work('Top Rows', :'first');
SELECT check_work('Join Filter Keys', :'joined');
SET enable_partitionwise_aggregate = on;
SELECT check_work('Aggregates', :'totals');
RESET enable_partitionwise_aggregate;

-- Each rescan starts afresh: no groups, threshold or keys are left from the last.
SELECT check_work('Aggregates', $$
    SELECT n, (SELECT sum(price * n) FROM sales WHERE store = n) FROM generate_series(0, 3) n
    SELECT * FROM generate_series(0, 3) n, LATERAL (SELECT flag, count(*) FROM sales WHERE store = n GROUP BY 1 ORDER BY 1 LIMIT 1) s
    SELECT * FROM generate_series(0, 3) n, LATERAL (SELECT flag, count(*) FILTER (WHERE store = n) FROM sales GROUP BY 1) s ORDER BY 1, 2
$$);
SELECT check_work('Top Rows', $$
    SELECT * FROM generate_series(0, 3) n, LATERAL (SELECT id FROM sales WHERE id > n * 1000 ORDER BY id LIMIT 2) s
$$);
SELECT check_query('SELECT * FROM generate_series(1, 3) n, LATERAL (SELECT id FROM sales WHERE is_gift ORDER BY id LIMIT n * n * n) s',
                   'anywhere');
SET enable_nestloop = off;
SELECT check_work('Join Filter Keys', $$
    SELECT n, (SELECT sum(id) FROM sales JOIN picks USING (product) WHERE family = n) FROM generate_series(-1, 3) n
    SELECT n, (SELECT sum(id) FROM sales JOIN picks USING (product) WHERE store = n) FROM generate_series(-1, 3) n
$$);

-- A plan that was made for a resident table still works once the table is not, and sees later writes.
SET plan_cache_mode = force_generic_plan;
SELECT wait_for_older_writers();
SELECT gpu_cache_load('sales') > 0;
PREPARE total(int) AS SELECT count(*), sum(price) FROM sales WHERE store = $1;
EXECUTE total(1);
SELECT figure('EXECUTE total(1)', 'Pages Streamed');
SELECT gpu_cache_drop('sales');
SELECT (node -> 'Pages Streamed')::int > 0 FROM working_nodes('EXECUTE total(1)', 'Aggregates') node;
SELECT gpu_cache_drop('sales');
EXECUTE total(1);
UPDATE sales SET price = price + 1000000 WHERE id = 1;
DELETE FROM sales WHERE id = 4999;
EXECUTE total(1);

-- With workers, each page still counts once.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET pg_gpu.enable_cache = off;
SELECT check_work(work, query), (SELECT bool_or((node -> 'Parallel Aware')::bool) FROM working_nodes(query, work) node)
FROM (VALUES ('Aggregates'::work, 'SELECT count(*), avg(price), sum(account) FROM sales WHERE is_gift'),
             ('Aggregates', 'SELECT channel, avg(price), min(id) FROM sales GROUP BY 1 ORDER BY 1'),
             ('Top Rows', 'SELECT id FROM sales ORDER BY price, id LIMIT 5')) v (work, query);
SELECT check_work('Aggregates', :'totals');
SELECT check_work('Aggregates', 'SELECT count(DISTINCT product) FROM sales');
SELECT check_work('Top Rows', :'first');
SELECT check_query(:'joined', 'anywhere');

-- A forced join is serial, so this one is chosen by cost. Each worker needs all the keys.
CREATE TABLE many AS SELECT id, id % 1009 AS product FROM generate_series(1, 200000) id;
ANALYZE many;
SET pg_gpu.force = off;
SET parallel_leader_participation = off;
RESET pg_gpu.chunk_size;
\set query 'SELECT id FROM many JOIN picks USING (product) ORDER BY id'
SELECT node -> 'Parallel Aware', outcome(:'query', '{}') = stock_outcome(:'query')
FROM working_nodes(:'query', 'Join Filter Keys') node;
