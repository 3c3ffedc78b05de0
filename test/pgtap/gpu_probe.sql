-- gpu_probe() measures this machine's own device.
\ir include/prologue.sql
SELECT plan(8);

CREATE TABLE probed AS SELECT * FROM gpu_probe(0);
SELECT cmp_ok(clock_timestamp() - now(), '<', interval '1 minute', 'it is bounded in time');
SELECT results_eq($$SELECT measure, unit, count(*)::int FROM probed WHERE peer_id IS NULL GROUP BY 1, 2 ORDER BY 1$$, $$
    VALUES ('device memory latency', 'ns', 5), ('device-to-host bandwidth', 'GB/s', 5), ('host memory latency', 'ns', 4),
           ('host-to-device bandwidth', 'GB/s', 5), ('launch latency', 'ns', 1), ('memory bandwidth', 'GB/s', 1)
$$, 'it has each measure, by size');
SELECT is_empty('SELECT * FROM probed WHERE peer_id IS NULL AND (value > 0 AND value < 1e7) IS NOT TRUE', 'with plausible values');
SELECT cmp_ok((SELECT value FROM probed WHERE measure = 'device memory latency' ORDER BY bytes DESC LIMIT 1), '>',
              (SELECT value FROM probed WHERE measure = 'device memory latency' ORDER BY bytes LIMIT 1),
              'a working set that fits no cache is slower');
SELECT throws_ok('SELECT * FROM gpu_probe(99)', '42704', 'GPU device 99 does not exist');
SELECT throws_ok('SELECT * FROM gpu_probe(-1)', '42704', 'GPU device -1 does not exist');

CREATE ROLE regress_plain;
SET ROLE regress_plain;
SELECT throws_ok('SELECT ' || call, '42501', NULL, call || ' is for superusers') FROM unnest('{gpu_probe(0), pg_stat_gpu_reset()}'::text[]) call;

SELECT * FROM finish();
ROLLBACK;
