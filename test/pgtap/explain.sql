-- EXPLAIN says which clauses run where and, with ANALYZE and in every format, what that cost.
\ir include/prologue.sql
SELECT plan(20);

CREATE TABLE items AS SELECT id, id % 10 AS k FROM generate_series(1, 10000) id;
SET pg_gpu.force = on;
SET pg_gpu.enable_query = off;
SET pg_gpu.enable_cache = off;
SET pg_gpu.chunk_size = '64kB';
\set query 'SELECT id FROM items WHERE k = 3 AND on_host(id) > 1000 AND id <= 9000'

SELECT is(explained('SELECT id FROM items WHERE on_host(id) > 1000 AND k = 3', 'COSTS off'), concat_ws(E'\n',
          'Custom Scan (GpuScan) on items',
          '  Device Filter: (k = 3)',
          '  Host Filter: (on_host(id) > 1000)'), 'a plan shows the clauses of each side, and no figures');
SELECT doesnt_match(explained('SELECT id FROM items WHERE k = 3', 'COSTS off'), 'Host Filter',
                    'there is no host filter without a host clause');
SELECT matches(explained('SELECT * FROM items a, items b WHERE a.k = 3 AND b.id = 4', 'VERBOSE'),
               'Device Filter: \(b\.id = 4\)', 'VERBOSE names a column''s table');
SET plan_cache_mode = force_generic_plan;
PREPARE generic(int) AS SELECT id FROM items WHERE k = $1;
SELECT matches(explained('EXECUTE generic(1)', 'COSTS off'), 'Device Filter: \(k = \$1\)', 'a parameter is shown as one');

\set times '{Queue Time, Copy In Time, Kernel Time, Copy Out Time}'
\set counts '{Device, Chunks, Rows Rechecked, Rows Removed by Device Filter, Rows Removed by Host Filter}'
SELECT is(ARRAY(SELECT label FROM unnest(:'counts'::text[] || :'times' || '{Device Filter, Host Filter}') label
                WHERE plan !~ format(pattern, replace(label, ' ', space))), '{}', format || ' has every figure')
FROM (VALUES ('TEXT', '%s: \S', ' '), ('JSON', '"%s": ', ' '), ('YAML', '%s: \S', ' '), ('XML', '<%s>', '-'))
         formats (format, pattern, space),
     explained(:'query', 'ANALYZE, FORMAT ' || format) plan;

SELECT node FROM gpu_scans(:'query') node \gset
SELECT is((:'node'::jsonb -> label)::numeric, expected::numeric, label || ' is right')
FROM (VALUES ('Actual Rows', 800), ('Rows Removed by Device Filter', 9100), ('Rows Removed by Host Filter', 100),
             ('Rows Rechecked', 0), ('Pages Streamed', pg_relation_size('items') / 8192), ('Pages Resident', 0),
             ('Fallbacks', 0)) v (label, expected);
SELECT ok(bool_or(strpos(:'node'::jsonb ->> 'Device', name) > 0), 'the device is named') FROM pg_stat_gpu;
SELECT cmp_ok((:'node'::jsonb -> 'Kernel Time')::numeric, '>', 0.0, 'the kernels took some time');
SELECT ok(bool_and((:'node'::jsonb -> label)::numeric BETWEEN 0 AND 60000), 'every time is plausible')
FROM unnest(:'times'::text[]) label;

SELECT ok(node ? 'Chunks' AND NOT node ?| :'times', 'TIMING off leaves out only the times')
FROM gpu_scans(:'query', 'ANALYZE, TIMING off') node;
SELECT matches(explained(:'query' || ' LIMIT 0', 'ANALYZE'), 'GpuScan.*never executed',
               'a node that never ran can be explained');

SELECT * FROM finish();
ROLLBACK;
