-- One GpuScan reads many partitions, in an Append's order, and prunes them as an Append does.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql

-- Of its 26 partitions some are empty, some have their columns elsewhere or by default, and one cannot be cached.
CREATE TABLE events (gone int, id int, day date, k int, note text) PARTITION BY RANGE (day);
DO $$ BEGIN
    FOR n IN 0..19 LOOP
        IF n = 10 THEN
            ALTER TABLE events DROP gone;
        END IF;
        EXECUTE format('CREATE TABLE events_%s PARTITION OF events FOR VALUES FROM (%L) TO (%L)
                        WITH (fillfactor = 20, autovacuum_enabled = off)', n, date '2024-01-01' + n, date '2024-01-02' + n);
    END LOOP;
END $$;
CREATE TABLE reordered (note text, k int, day date, id int) WITH (autovacuum_enabled = off);
ALTER TABLE events ATTACH PARTITION reordered FOR VALUES FROM ('2023-12-01') TO ('2024-01-01');
CREATE TABLE later PARTITION OF events FOR VALUES FROM ('2024-01-21') TO ('2024-01-25') PARTITION BY HASH (k);
DO $$ BEGIN
    FOR n IN 0..3 LOOP
        EXECUTE format('CREATE TABLE later_%s PARTITION OF later FOR VALUES WITH (MODULUS 4, REMAINDER %1$s)
                        WITH (autovacuum_enabled = off)', n);
    END LOOP;
END $$;
CREATE TABLE rest PARTITION OF events DEFAULT WITH (autovacuum_enabled = off);
INSERT INTO events SELECT id, date '2023-12-30' + id % 30, id % 11, 'note ' || id % 7 FROM generate_series(1, 9000) id
WHERE id % 30 NOT IN (5, 6, 21);
ALTER TABLE events ADD price numeric DEFAULT 1.50, ADD weight int DEFAULT 3;
UPDATE events SET note = repeat('long', 3000), price = id, weight = NULL WHERE id % 1000 = 7;
ANALYZE events;

EXPLAIN (COSTS OFF) SELECT id FROM events WHERE k = 3;
SELECT check_filters('events', $$
    k = 3
    id = 4321
    day >= '2024-01-03' AND k < 2
    note LIKE 'long%'
    weight = 3 AND price < 2 AND k = 5
    1 / (id - 8000) > 0
$$, 'offloaded');
SELECT check_queries($$
    SELECT id, weight, note FROM events WHERE k < 4 AND on_host(id) % 2 = 0
    SELECT id, k FROM events WHERE k > 1 ORDER BY id DESC LIMIT 5
    SELECT a.id, b.note FROM events a JOIN events b ON b.id = a.id + 1 WHERE a.k = 3 AND b.k < 9 ORDER BY 1
$$, 'offloaded');

-- The partitions differ in what they have resident, and where their segments have it.
\set scan 'SELECT trace(''SELECT id, weight FROM events WHERE k <> 3'');'
SELECT gpu_cache_drop('events'), load('events_7', '{weight}') > 0, load('events_12', '{note,id}') > 0, load('later') > 0;
:scan
:scan
SELECT figure('SELECT id FROM events WHERE k = 3', 'Chunks') < 5;
UPDATE events SET k = 0 WHERE id IN (13, 14, 8000);
INSERT INTO events (id, day, k) VALUES (0, '2024-01-04', 1);
:scan
:scan
ALTER TABLE events_2 SET UNLOGGED;
:scan
ALTER TABLE events_2 SET LOGGED;

-- A partition's rows are counted as its own.
BEGIN;
CREATE TEMPORARY TABLE earlier AS TABLE pg_stat_xact_user_tables;
SELECT count(*) FROM events WHERE k = 3;
SELECT relname, now.seq_scan - earlier.seq_scan, now.seq_tup_read - earlier.seq_tup_read
FROM pg_stat_xact_user_tables now JOIN earlier USING (relname) WHERE relname IN ('events', 'events_2', 'events_3', 'reordered') ORDER BY 1;
ROLLBACK;

-- The rows of one day divide by zero, and no partition that is pruned is filled.
SET plan_cache_mode = force_generic_plan;
\set fails '1 / (day - date ''2024-01-02'') < 5'
PREPARE since(date) AS SELECT count(*), min(id) FROM events WHERE :fails AND day >= $1;
SELECT gpu_cache_drop('events');
EXPLAIN (COSTS OFF) EXECUTE since('2024-01-19');
EXECUTE since('2024-01-19');
EXECUTE since(NULL);
SELECT cached('events_17'), cached('events_18');
EXECUTE since('2024-01-02');
SET pg_gpu.enabled = off;
EXECUTE since('2024-01-19');
RESET pg_gpu.enabled;
SELECT check_queries(replace($$
    SELECT id FROM events WHERE FAILS AND day >= '2024-01-10 12:00'::timestamptz
    SELECT id FROM events WHERE FAILS AND day = (SELECT date '2024-01-22') AND k = (SELECT 4)
    SELECT id FROM events WHERE FAILS AND day = ANY (ARRAY[(SELECT date '2024-01-22'), '2023-12-31'])
    SELECT n, (SELECT sum(id) FROM events WHERE FAILS AND day = date '2024-01-03' + n) FROM generate_series(0, 25) n
    SELECT id FROM events WHERE k = 3 AND day = (SELECT date '2024-01-22' + 1 / (id - id) FROM reordered LIMIT 1)
$$, 'FAILS', :'fails'), 'anywhere');
SELECT figure($$SELECT id FROM events WHERE day = (SELECT date '2024-01-03')$$, 'Partitions'),
       trace($$SELECT id FROM events WHERE day = (SELECT date '2024-01-03')$$) = 'resident ' || heap_pages('events_2');

-- A whole query prunes too.
SET pg_gpu.enable_query = on;
PREPARE totals(date, int) AS SELECT note, count(*) FROM events WHERE :fails AND day >= $1 AND k = $2 AND id % 1000 <> 7 GROUP BY 1 ORDER BY 1;
SELECT gpu_cache_drop('events'), counters() AS mark \gset
EXECUTE totals('2024-01-20', 4);
SELECT counted(:'mark', 'queries'), string_agg(relation::text, ' ' ORDER BY relation::text) FROM pg_stat_gpu_cache
WHERE relation IN (SELECT relid FROM pg_partition_tree('events'));
SET pg_gpu.enable_query = off;
RESET plan_cache_mode;

-- A plan outlives the attaching of a partition.
PREPARE all_days AS SELECT count(*) FROM events WHERE k = 3;
EXECUTE all_days;
CREATE TABLE added (LIKE events);
INSERT INTO added (id, day, k) VALUES (1, '2030-01-01', 3);
ALTER TABLE events ATTACH PARTITION added FOR VALUES FROM ('2030-01-01') TO ('2031-01-01');
EXECUTE all_days;

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET max_parallel_workers_per_gather = 2;
SET pg_gpu.chunk_size = '32kB';
\set parallel 'SELECT k, count(*), sum(id), sum(weight) FROM events WHERE k < 9 AND on_host(true) AND day > ''2024-01-02''::timestamptz GROUP BY 1 ORDER BY 1'
SELECT explained(:'parallel', 'ANALYZE') ~ 'Workers Launched: 2.*Parallel Custom Scan \(GpuScan\) on events ';
SELECT gpu_cache_drop('events');
SELECT check_query(:'parallel', 'offloaded');
SET max_parallel_workers_per_gather = 0;

BEGIN;
SET LOCAL cursor_tuple_fraction = 1;
EXPLAIN (COSTS OFF) DECLARE c SCROLL CURSOR FOR SELECT id, day, weight FROM events WHERE id < 40 AND k < 3;
DECLARE c SCROLL CURSOR FOR SELECT id, day, weight FROM events WHERE id < 40 AND k < 3;
FETCH 5 FROM c;
FETCH BACKWARD 4 FROM c;
FETCH 2 FROM c;
FETCH LAST FROM c;
COMMIT;

-- These need a node for each partition.
CREATE INDEX ON events_4 (id);
SELECT explained(query, 'COSTS off') ~ 'Append.*GpuScan\) on events_1 ' || ': ' || query FROM lines($$
    SELECT id FROM events WHERE k = 3
    SELECT tableoid, id FROM events WHERE k = 3
    SELECT e FROM events e WHERE k = 3
    SELECT id FROM events WHERE k = 3 LIMIT 1
    SELECT id FROM events WHERE k = 3 FOR UPDATE
    SELECT k FROM events WHERE id = 3
    UPDATE events SET id = 0 WHERE k = 3
$$) query;
SELECT count(*), bool_and(reason IS NULL) FROM gpu_explain('SELECT id FROM events WHERE k = 3');
