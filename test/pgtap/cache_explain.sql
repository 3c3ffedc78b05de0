-- What EXPLAIN ANALYZE and the views show of the cache.
CREATE TABLE items (id int, k int, note text) WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO items SELECT id, id % 10 FROM generate_series(1, 2200) id;
\ir include/cache_prologue.sql
SELECT plan(14);

\set forced '{"pg_gpu.force": "on"}'
\set query 'SELECT id FROM items WHERE k <> 3'
SELECT matches(explained(:'query', 'ANALYZE', :'forced'),
               'Pages Resident: 0\n.*Pages Streamed: 100\n.*Pages Not Cached: 100\n.*Pages Kept: 100\n', 'a fill is shown');
SELECT explained(:'query', 'ANALYZE', :'forced') AS resident \gset
SELECT matches(:'resident'::text, 'Pages Resident: 100\n.*Pages Streamed: 0\n.*Follower Wait Time: ', 'so is a resident scan');
SELECT doesnt_match(:'resident'::text, 'Not Cached|Changed|Lacking|Too New|Kept|Too Recent|Bypassed|Heap Fetches',
                    'with no reason that does not apply');
SELECT matches(explained(:'query', 'ANALYZE', :'forced'::jsonb || '{"pg_gpu.enable_cache": "off"}'),
               'Cache Bypassed: pg_gpu.enable_cache is off', 'a bypass says why');

SELECT node FROM gpu_scans(:'query', 'ANALYZE', :'forced') node \gset
SELECT is(ARRAY(SELECT label FROM unnest('{Pages Resident, Pages Skipped, Pages Streamed, Pages Not Cached, Pages Changed,
                                           Pages Lacking Columns, Pages Too New for Snapshot, Pages Kept, Heap Fetches,
                                           Pages Too Recent to Keep, Follower Wait Time}'::text[]) label
                WHERE NOT :'node'::jsonb ? label), '{}', 'JSON has every figure');
SELECT is((:'node'::jsonb -> 'Rows Removed by Device Filter')::int, 220, 'resident rows are counted as they are removed');
SELECT is(figure('SELECT id FROM items WHERE id < 0', 'Rows Removed by Device Filter', :'forced'), 2200.0,
          'and so are skipped ones');
SELECT ok(NOT node ? 'Follower Wait Time', 'TIMING off leaves out the wait')
FROM gpu_scans(:'query', 'ANALYZE, TIMING off', :'forced') node;

SELECT is(string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum),
          'datname name, relid oid, relation regclass, device_id integer, columns name[], bytes bigint, segments bigint, '
          'pages_resident bigint, pages_stale bigint, host_bytes bigint, pinned boolean',
          'pg_stat_gpu_cache has the documented columns')
FROM pg_attribute WHERE attrelid = 'pg_stat_gpu_cache'::regclass;
CREATE VIEW ours AS SELECT * FROM pg_stat_gpu_cache WHERE relation = 'items'::regclass;
SELECT ok(bool_and(datname = current_database() AND relid = 'items'::regclass AND segments > 0 AND bytes > 0
                   AND device_id IN (SELECT device_id FROM pg_stat_gpu)), 'it names the table and its devices') FROM ours;
SELECT is(cached('items'), '{id,k} resident 100, stale 0', 'and shows its columns and pages');
DELETE FROM items WHERE on_host(id) IN (1, 1000);
SELECT is(cached('items'), '{id,k} resident 98, stale 2', 'a change shows at once, before its commit');
SELECT ok(bool_and(cache_bytes >= bytes), 'a device holds at least its tables') FROM pg_stat_gpu JOIN ours USING (device_id);
SELECT ok(bool_and(cache_bytes <= cache_limit), 'and at most its limit') FROM pg_stat_gpu;

SELECT * FROM finish();
ROLLBACK;
