-- The settings' defaults, ranges and scopes, and the refusal of bad values for those of a session.
\ir include/prologue.sql
SELECT plan(22);

CREATE VIEW ours AS SELECT substr(name, 8) AS short_name, * FROM pg_settings WHERE name LIKE 'pg\_gpu.%';

SELECT set_has('SELECT short_name, context FROM ours', $$
    VALUES ('enabled', 'user'), ('force', 'user'), ('enable_cache', 'user'), ('read_in_place', 'user'),
           ('chunk_size', 'user'), ('devices', 'sighup'), ('loader_threads', 'sighup'), ('poller_threads', 'sighup'),
           ('device_timeout', 'sighup'), ('cache_size', 'sighup'), ('queue_size', 'postmaster'),
           ('cache_exclude', 'superuser'), ('prewarm', 'sighup'), ('auto_fill', 'sighup'), ('cache_map_size', 'postmaster')
$$, 'each setting has its scope');
SELECT set_has('SELECT short_name, boot_val FROM ours', $$VALUES ('enabled', 'on'), ('force', 'off'), ('devices', 'auto')$$,
               'offload is automatic by default');
SELECT set_has($$SELECT short_name, pg_size_pretty(boot_val::int * pg_size_bytes(regexp_replace(unit, '^(\D)', '1\1')))
                 FROM ours WHERE unit LIKE '%B'$$,
               $$VALUES ('chunk_size', '8192 kB'), ('queue_size', '256 MB')$$, 'sizes have units and defaults');
SELECT set_has('SELECT short_name, min_val, max_val FROM ours',
               $$VALUES ('loader_threads', '1', '32'), ('poller_threads', '1', '32')$$, 'thread counts have a range');
SELECT results_eq($$SELECT boot_val, min_val, unit FROM ours WHERE short_name = 'device_timeout'$$,
                  $$VALUES ('10000', '100', 'ms')$$, 'the timeout has a default and a minimum');
SELECT is_empty($$SELECT name FROM ours WHERE coalesce(short_desc, '') = ''$$, 'each setting is described');

SELECT is(set_config('pg_gpu.chunk_size', size, true), size, 'a chunk can be ' || size) FROM unnest('{8kB, 32MB}'::text[]) size;

SELECT throws_like(format('SET pg_gpu.%s = %L', name, value), format('%%"pg_gpu.%s"%%', name),
                   format('%s = %s is refused by name', name, value))
FROM (VALUES ('chunk_size', '0'), ('chunk_size', '-1'), ('chunk_size', '33MB'), ('chunk_size', '1s'),
             ('enabled', 'maybe'), ('force', '2'), ('devices', 'cpu'), ('queue_size', '64MB'),
             ('cache_size', '1GB'), ('cache_exclude', 'a.b.c.d'), ('cache_exclude', 'a,,b'), ('cache_exclude', '"open'),
             ('debug_cache_rules', 'no_horizon'), ('misspelt', 'on')) v (name, value);

SELECT * FROM finish();
ROLLBACK;
