-- For a GpuScan, the planner knows what is resident, and is willing to pay for the first fill of a large table or tree.
CREATE TABLE large (id int, k int) WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO large SELECT id, id % 1000 FROM generate_series(1, 1200 * 22) id;
CREATE TABLE small WITH (fillfactor = 10, autovacuum_enabled = off) AS SELECT * FROM large LIMIT 100 * 22;
CREATE TABLE parted (LIKE large) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE part_%s PARTITION OF parted FOR VALUES FROM (%s) TO (%s)
               WITH (fillfactor = 10, autovacuum_enabled = off)', n, n * 2200 + 1, n * 2200 + 2201)
FROM generate_series(0, 11) n \gexec
INSERT INTO parted TABLE large;
CREATE TABLE crumbs (LIKE large) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE crumb_%s PARTITION OF crumbs FOR VALUES FROM (%s) TO (%s)
               WITH (fillfactor = 10, autovacuum_enabled = off)', n, n * 660 + 1, n * 660 + 661)
FROM generate_series(0, 39) n \gexec
INSERT INTO crumbs TABLE large;
CREATE INDEX ON large (id);
ANALYZE large, small, parted, crumbs;
\ir include/cache_prologue.sql
SELECT plan(13);
SET pg_gpu.enable_query = off;

CREATE FUNCTION cost(query text, settings jsonb DEFAULT '{}') RETURNS numeric LANGUAGE sql
RETURN (SELECT sum((node -> 'Total Cost')::numeric) FROM gpu_scans(query, 'COSTS', '{"pg_gpu.force": "on"}' || settings) node);
\set no_cache '{"pg_gpu.enable_cache": "off"}'
\set unforced '{"pg_gpu.force": "off"}'
\set large 'SELECT count(*) FROM large WHERE k = 5'
\set small 'SELECT count(*) FROM small WHERE k = 5'
\set parted 'SELECT count(*) FROM parted WHERE k = 5'

SELECT is(cost(:'small'), cost(:'small', :'no_cache'), 'a small table gets no credit for a fill');
SELECT cmp_ok(cost(:'large'), '<', cost(:'large', :'no_cache'), 'a large one does');
SELECT is(cost(:'large', '{"pg_gpu.cache_exclude": "large"}'), cost(:'large', :'no_cache'), 'unless it is excluded');
SELECT cost(:'large') AS cold \gset
SELECT is_empty($$SELECT gpu_scans('SELECT count(*) FROM crumbs WHERE k = 5', 'COSTS off')$$,
                'tiny partitions are not worth a round trip each');
SELECT cmp_ok(cost('SELECT id FROM parted WHERE k = 5 LIMIT 1'), '>', cost('SELECT id FROM parted WHERE k = 5') + 12 * 50,
              'a first fill under a LIMIT pays for each partition''s');

SELECT is(trace(:'large', :'unforced'), 'not cached 1200, kept 1200', 'the first query on a large table fills the cache');
SELECT is(trace(:'large'), 'resident 1200', 'for the second');
SELECT is(trace(:'parted', :'unforced'), 'not cached 1200, kept 1200', 'a large tree of small partitions is filled too');
-- Only planned, since a scan that is not forced gives up on a slow follower.
SELECT is(count(*)::int, 13, 'what is resident is scanned on the device')
FROM unnest(ARRAY[:'large', :'parted']) query, gpu_scans(query, 'COSTS off');

SELECT cmp_ok(cost(:'large') * 4, '<', :cold, 'a resident scan costs far less');
SELECT cmp_ok(cost('SELECT count(*) FROM large WHERE id + 0 = 5'), '>', cost(:'large') * 4, 'but not for other columns');
SELECT load('large') AS pages \gset
SELECT matches(explained('SELECT k FROM large WHERE id = 5', 'COSTS off'), '^Index Scan', 'a selective index still wins');
DO $$ BEGIN PERFORM gpu_cache_drop('large'); END $$;
SELECT is(cost(:'large'), :cold, 'a dropped table costs what it did');

SELECT * FROM finish();
ROLLBACK;
