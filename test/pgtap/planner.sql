-- When the planner chooses GpuScan: by cost, unless a setting decides.
\ir include/prologue.sql
SELECT plan(21);

CREATE TABLE tiny AS SELECT id FROM generate_series(1, 10) id;
CREATE TABLE large AS SELECT id, id % 1000 * 0.25 AS n FROM generate_series(1, 300000) id;
CREATE INDEX ON large (id);
CREATE TABLE ordered AS TABLE large;
CREATE INDEX ON ordered USING brin (id) WITH (pages_per_range = 16);
ANALYZE tiny, large, ordered;
\set heavy 'SELECT id FROM large WHERE n * n + n * 3 - 2 BETWEEN 5 AND 7'

CREATE FUNCTION uses_gpu(query text, settings jsonb DEFAULT '{}') RETURNS boolean LANGUAGE sql
RETURN EXISTS (SELECT FROM gpu_scans(query, 'COSTS off', settings));

SELECT ok(uses_gpu(:'heavy'), 'a costly filter on a large table is offloaded');
SELECT is(check_query(:'heavy'), 'ok, 300 rows', 'with the right rows');
SELECT ok(NOT uses_gpu('SELECT id FROM tiny WHERE id > 5'), 'a tiny table is not');
SELECT matches(explained('SELECT n FROM large WHERE id = 5', 'COSTS off'), '^Index Scan', 'a selective index wins');
SELECT ok(NOT uses_gpu('SELECT * FROM large WHERE n > 100 LIMIT 1'), 'so does a LIMIT that is soon met');
SELECT ok(NOT uses_gpu('SELECT count(*) FROM ordered WHERE id < 5000'), 'and a BRIN index that leaves few pages');
SELECT unalike(explained('SELECT sum(n) FROM ordered WHERE id < 500', 'COSTS off', '{"pg_gpu.enable_query": "on"}'), '%Gpu%',
               'against a whole query too');
SELECT ok(NOT uses_gpu('SELECT * FROM ordered WHERE id < 100000'), 'or whose rows nearly all match');
SELECT cmp_ok(figure('SELECT * FROM ordered WHERE id < 100000 AND n * n + n * 3 - 2 BETWEEN 5 AND 7', 'Pages Skipped by Index'),
              '>', 1000::numeric, 'otherwise the scan uses that index');
SELECT ok(NOT uses_gpu(:'heavy', '{"pg_gpu.enabled": "off"}'), 'pg_gpu.enabled turns it off');
SELECT ok(NOT uses_gpu(:'heavy', '{"enable_seqscan": "off"}'), 'so does enable_seqscan');

CREATE TABLE wide AS SELECT id, repeat('x', 400) AS body FROM generate_series(1, 50000) id;
ANALYZE wide;
\set cheap 'SELECT body FROM wide WHERE (id * 3 + 1) / 2 - 4 = 7'
SELECT ok(uses_gpu(:'cheap', '{"pg_gpu.enable_cache": "off"}'), 'a few rows a page repay reading it in place');
SELECT ok(NOT uses_gpu(:'cheap', '{"pg_gpu.enable_cache": "off", "pg_gpu.read_in_place": "off"}'), 'but not copying it');
SELECT ok(uses_gpu(:'heavy', '{"pg_gpu.enable_cache": "off", "pg_gpu.read_in_place": "off"}'), 'as a costly filter does');

SET pg_gpu.force = on;
SELECT ok(uses_gpu('SELECT id FROM tiny WHERE id > 5'), 'force offloads a tiny table');
SELECT ok(uses_gpu('SELECT n FROM large WHERE id = 5'), 'force replaces an index scan');
SELECT ok(uses_gpu('SELECT id FROM large WHERE id > 5 ORDER BY id LIMIT 1'), 'even one that gives the order');
SELECT ok(NOT uses_gpu('SELECT id FROM tiny WHERE on_host(id) > 5'), 'force needs a clause that can be offloaded');
SELECT ok(NOT uses_gpu(:'heavy', '{"pg_gpu.enabled": "off"}'), 'force yields to pg_gpu.enabled');
SELECT ok(NOT uses_gpu(:'heavy', '{"enable_seqscan": "off"}'), 'and to enable_seqscan');

SELECT is(explained(:'heavy', 'FORMAT JSON')::jsonb #> '{0, Plan, Plan Rows}',
          explained(:'heavy', 'FORMAT JSON', '{"pg_gpu.enabled": "off"}')::jsonb #> '{0, Plan, Plan Rows}',
          'the row estimate is stock''s');

SELECT * FROM finish();
ROLLBACK;
