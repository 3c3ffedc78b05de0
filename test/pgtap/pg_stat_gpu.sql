-- pg_stat_gpu has a row for each device and counts the work at once.
\ir include/prologue.sql
SELECT plan(18);

SELECT set_has($$SELECT attname::text FROM pg_attribute WHERE attrelid = 'pg_stat_gpu'::regclass$$,
               $$SELECT unnest('{device_id, name, kind, state, service_pid, chunks, rows_scanned, rows_rechecked,
                                 pages_streamed, pages_in_place, pages_resident, fallbacks, queue_depth, restarts,
                                 last_error, cache_bytes, cache_limit, scans, queue_bytes, bytes_in, bytes_out,
                                 kernel_time, memory_bytes, follower_lag, stats_reset}'::text[])$$, 'the view has the documented columns');
SELECT results_eq('SELECT device_id::int FROM pg_stat_gpu ORDER BY 1',
                  'SELECT generate_series(0, count(*)::int - 1) FROM pg_stat_gpu', 'device ids count from 0');
SELECT ok(bool_and(kind IN ('cuda', 'cpu')), 'each device is a card or the CPU') FROM pg_stat_gpu;
SELECT ok(bool_and(service_pid > 0 AND service_pid NOT IN (SELECT pid FROM pg_stat_activity)),
          'the service is not one of PostgreSQL''s processes') FROM pg_stat_gpu;

-- 9,000 visible rows, of which 9 are too wide for the device.
CREATE TABLE items AS SELECT id, CASE WHEN id % 1000 = 0 THEN 1e60 + id ELSE id END AS n FROM generate_series(1, 10000) id;
DELETE FROM items WHERE id <= 1000;
SET pg_gpu.enable_cache = off;
SET pg_gpu.read_in_place = off;
SET pg_gpu.chunk_size = '64kB';

-- Forcing the whole session would offload, and count, pgTAP's own queries too.
\set forced '{"pg_gpu.force": "on"}'
SELECT counters() AS mark \gset
SELECT figure('SELECT id FROM items WHERE n * n > 5', 'Chunks', :'forced') AS chunks \gset
SELECT cmp_ok(:chunks, '>', 1, 'the scan has several chunks');
SELECT is(counted(:'mark', counter), expected, counter || ' counts a scan')
FROM (VALUES ('chunks', :chunks), ('rows_scanned', 9000), ('rows_rechecked', 9),
             ('pages_streamed', pg_relation_size('items') / 8192), ('pages_in_place', 0), ('pages_resident', 0),
             ('fallbacks', 0)) v (counter, expected);
SELECT is(sum(queue_depth)::int, 0, 'nothing stays in the queue') FROM pg_stat_gpu;

SELECT counters() AS mark \gset
SELECT count(*) AS planned FROM gpu_scans('SELECT id FROM items WHERE id > 5', 'COSTS off', :'forced') \gset
SELECT is(counters(), :'mark', 'planning alone counts nothing');
SET pg_gpu.enabled = off;
SELECT count(*) AS scanned FROM items WHERE id > 5 \gset
SELECT is(counters(), :'mark', 'a stock scan counts nothing');

SELECT ok(sum(scans) > 0 AND sum(bytes_in) >= pg_relation_size('items') AND sum(bytes_out) > 0 AND sum(kernel_time) > 0
          AND sum(memory_bytes) > sum(cache_bytes), 'it shows scans, bytes, time and memory') FROM pg_stat_gpu;
DO 'BEGIN PERFORM pg_stat_gpu_reset(); END';
SELECT is(sum(scans + chunks + rows_scanned + bytes_in + bytes_out + kernel_time + restarts), 0::float8, 'a reset clears the counters')
FROM pg_stat_gpu;
SELECT ok(bool_and(stats_reset BETWEEN now() AND clock_timestamp() AND state = 'ready'), 'and says when') FROM pg_stat_gpu;

SELECT * FROM finish();
ROLLBACK;
