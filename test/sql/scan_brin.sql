-- A BRIN index spares a scan the pages that it rules out, however the scan is run.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql

CALL create_pages('log', 1200);
CREATE INDEX ON log USING brin (id) WITH (pages_per_range = 10);
ANALYZE log;
\set window 'id BETWEEN 2201 AND 4400'
\set streaming '{"pg_gpu.enable_cache": "off"}'
CREATE FUNCTION pages(query text, settings jsonb DEFAULT '{}') RETURNS text LANGUAGE sql AS $$
    SELECT format('resident %s, streamed %s, skipped by index %s', node -> 'Pages Resident', node -> 'Pages Streamed',
                  node -> 'Pages Skipped by Index')
    FROM gpu_scans(query, 'ANALYZE', settings) node
$$;

EXPLAIN (COSTS off) SELECT * FROM log WHERE :window AND k = 3;
SELECT pages('SELECT * FROM log WHERE k = 3 AND ' || :'window', :'streaming');
SELECT pages('SELECT k, count(*) FROM log WHERE ' || :'window' || ' GROUP BY k', :'streaming');
SELECT pages('SELECT * FROM log WHERE k = 3 AND ' || :'window', :'streaming'::jsonb || '{"max_parallel_workers_per_gather": 2,
    "parallel_setup_cost": 0, "parallel_tuple_cost": 0, "min_parallel_table_scan_size": 0}');
SELECT pages('SELECT * FROM log WHERE k = 3 AND ' || :'window', :'streaming'::jsonb || '{"enable_bitmapscan": "off"}');

-- Only the pages that it streams are kept.
SELECT wait_for_older_writers();
SELECT pages('SELECT count(*) FROM log WHERE ' || :'window');
SELECT pages('SELECT count(*) FROM log WHERE id BETWEEN 2201 AND 6600');

-- A row that moves into the window, and new pages that the index has not summarized.
UPDATE log SET id = 3000 WHERE id = 20000;
INSERT INTO log SELECT 2500, k FROM generate_series(1, 500) k;
SELECT check_queries($$
    SELECT * FROM log WHERE id BETWEEN 2201 AND 4400 AND k = 0
    SELECT * FROM log WHERE id = 3000
    SELECT k, sum(id) FROM log WHERE id > 25000 GROUP BY k ORDER BY k
    SELECT * FROM log WHERE id < 900 ORDER BY k DESC, id LIMIT 3
    SELECT * FROM log WHERE id < 900 AND current_setting('port') <> ''
    SELECT n, (SELECT count(*) FROM log WHERE id < 2000 AND k = n) FROM generate_series(1, 3) n
    SELECT n, (SELECT count(*) FROM log WHERE id < n * 9000) FROM generate_series(1, 3) n
$$, 'offloaded');

-- A generic plan reads the index with each run's values.
SET plan_cache_mode = force_generic_plan;
PREPARE slice AS SELECT count(*), min(id) FROM log WHERE id BETWEEN $1 AND $2;
EXECUTE slice(1, 500);
EXECUTE slice(9001, 9900);
EXECUTE slice(NULL, 5);
SELECT pages('EXECUTE slice(11001, 11220)', :'streaming');

BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT id FROM log WHERE id BETWEEN 8001 AND 8004;
FETCH ALL FROM c;
FETCH BACKWARD 2 FROM c;
FETCH 1 FROM c;
COMMIT;

-- Where pages are most of the cost, the planner may keep the bitmap scan only in its parallel form.
CREATE TABLE sparse (id int, k int) WITH (fillfactor = 10, parallel_workers = 1, autovacuum_enabled = off);
INSERT INTO sparse SELECT id, id % 10 FROM generate_series(1, 44000) id;
CREATE INDEX ON sparse USING brin (id) WITH (pages_per_range = 100);
ANALYZE sparse;
SET seq_page_cost = 30;
SET random_page_cost = 30;
SET max_parallel_workers_per_gather = 1;
\set total 'SELECT sum(k) FROM sparse WHERE id <= 13000'
SELECT explained(:'total', 'COSTS off', '{"pg_gpu.enabled": "off", "max_parallel_workers_per_gather": 0}') ~ 'Seq Scan';
SELECT pages(:'total', :'streaming');
SELECT check_query(:'total', 'offloaded');
