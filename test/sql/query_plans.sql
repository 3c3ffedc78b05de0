-- Whole queries among PostgreSQL's other features: partitions, prepared statements, cursors, writes and workers.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/sales.sql
\i :srcdir/sql/include/whole.sql

CREATE TABLE picks AS SELECT id * 10 AS product, id % 3 AS family FROM generate_series(1, 30) id;

-- One partition has its columns in another order, and one is empty. They are all one step.
CREATE TABLE parted (id int, store int, product int, price numeric(12, 2)) PARTITION BY RANGE (id);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (2000);
CREATE TABLE parted_high (price numeric(12, 2), product int, store int, id int);
ALTER TABLE parted ATTACH PARTITION parted_high FOR VALUES FROM (2000) TO (6000);
CREATE TABLE parted_empty PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT id, store, product, price FROM sales;
ANALYZE picks, parted;

\set totals 'SELECT store, count(*), avg(price), max(id) FROM parted GROUP BY store ORDER BY store'
SELECT check_course(:'totals'), step -> 'Relations' FROM steps(:'totals') step WHERE step ->> 'Step Type' = 'Scan';
SELECT check_whole($$
    SELECT sum(price), count(*) FROM parted WHERE id > 2500
    SELECT id FROM parted ORDER BY price, id LIMIT 5 OFFSET 2
    SELECT id FROM parted JOIN picks USING (product)
    SELECT id FROM parted JOIN picks USING (product) WHERE family < (SELECT min(id) FROM parted)
$$);
SET enable_partitionwise_aggregate = on;
SET enable_partitionwise_join = on;
SELECT check_course(:'totals'), check_course('SELECT count(*) FROM parted a JOIN parted b USING (id)');
RESET enable_partitionwise_aggregate;
RESET enable_partitionwise_join;

-- A plan that was made for a resident table still works once the table is not, and sees later writes.
SET plan_cache_mode = force_generic_plan;
SELECT gpu_cache_load('sales') > 0;
PREPARE total(int, int) AS SELECT flag, count(*), sum(price) FROM sales WHERE store = $1 GROUP BY 1 ORDER BY 1 LIMIT $2;
EXECUTE total(1, 2);
EXECUTE total(2, 1);
EXECUTE total(NULL, NULL);
SELECT course_of(top), top -> 'Pages Streamed' FROM top_node('EXECUTE total(1, 2)') top;
SELECT gpu_cache_drop('sales');
SELECT course_of(top), (top -> 'Pages Streamed')::int > 0 FROM top_node('EXECUTE total(1, 2)') top;
UPDATE sales SET price = price + 1000000 WHERE id = 1;
DELETE FROM sales WHERE id = 4992;
EXECUTE total(1, 2);
BEGIN;
INSERT INTO sales (id, store, flag, price) VALUES (0, 1, 'A', 0.01);
EXECUTE total(1, 2);
ROLLBACK;

-- It follows its tables and its settings.
ALTER TABLE sales ALTER store TYPE int8 USING store + 1;
EXECUTE total(2, 2);
SELECT course_of(top_node('EXECUTE total(2, 2)', settings => jsonb_build_object(name, 'off')))
FROM unnest('{pg_gpu.enabled, pg_gpu.enable_query, pg_gpu.enable_cache}'::text[]) name;
PREPARE counts AS SELECT count(*) FROM parted;
EXECUTE counts;
ALTER TABLE parted DETACH PARTITION parted_low;
EXECUTE counts;
RESET plan_cache_mode;

-- It takes the locks that stock's plan does, those on indexes included.
CREATE INDEX ON sales (id);
\set query 'SELECT count(*) FROM sales JOIN picks USING (product) WHERE id = 170'
SELECT course_of(top_node(:'query'));
BEGIN;
:query;
SELECT relation::regclass, mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation > 16384 ORDER BY relation::regclass::text;
COMMIT;

-- A cursor has the snapshot of its declaration, and can go back.
SELECT counters() AS mark \gset
BEGIN;
DECLARE families SCROLL CURSOR WITH HOLD FOR SELECT family, count(*) FROM picks GROUP BY 1 ORDER BY 1;
DELETE FROM picks WHERE family = 1;
FETCH 2 FROM families;
FETCH BACKWARD 1 FROM families;
COMMIT;
FETCH LAST FROM families;
CLOSE families;
SELECT counted(:'mark', 'queries');

-- Its rows can go to a table or through COPY.
CREATE TABLE copied AS SELECT family, count(*) FROM picks GROUP BY 1 ORDER BY 1;
COPY (SELECT family, count(*) FROM copied GROUP BY 1 ORDER BY 1) TO STDOUT;
SELECT counted(:'mark', 'queries');

-- Workers help to stream a large table, to the cache or for one query. Each page still counts once.
CREATE TABLE many WITH (fillfactor = 10, autovacuum_enabled = off) AS SELECT id, id % 1009 AS product FROM generate_series(1, 100000) id;
ANALYZE many;
SET max_parallel_workers_per_gather = 2;
SET min_parallel_table_scan_size = 0;
RESET pg_gpu.chunk_size;
\set query 'SELECT family, count(*), sum(id) FROM many JOIN picks USING (product) GROUP BY 1'
SELECT check_course(:'query');
SELECT (top -> 'Pages Streamed')::int = (pg_relation_size('many') + pg_relation_size('picks')) / 8192
FROM top_node(:'query', settings => '{"pg_gpu.enable_cache": "off"}') top;
BEGIN;
UPDATE many SET id = -id WHERE id % 20 = 0;
SELECT check_course(:'query');
ROLLBACK;
