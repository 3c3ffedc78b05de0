-- When a whole query is worth the first fill of a table that PostgreSQL would read by an index.
CREATE TABLE events (id int, k int) WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO events SELECT id, id % 1000 FROM generate_series(1, 4000 * 22) id;
CREATE INDEX ON events USING brin (id) WITH (pages_per_range = 16);
ANALYZE events;
\ir include/cache_prologue.sql
SELECT plan(4);
RESET pg_gpu.force;
RESET pg_gpu.enable_query;

\set third 'SELECT sum(k) FROM events WHERE id < 26000'
SELECT matches(explained(:'third', 'COSTS off'), '^Aggregate\s+->  Bitmap Heap Scan',
               'a BRIN index that leaves a third of a table beats filling all of it');
SELECT isnt_empty(format($$SELECT FROM gpu_explain(%L) WHERE reason LIKE '%%not in the cache%%'$$, :'third'),
                  'and gpu_explain says that the cache would change that');
SELECT matches(explained('SELECT sum(k) FROM events WHERE id < 85000', 'COSTS off'), '^Custom Scan \(GpuQuery\)',
               'one that leaves nearly all does not');
SELECT load('events') AS pages \gset
SELECT matches(explained(:'third', 'COSTS off'), '^Custom Scan \(GpuQuery\)', 'resident columns beat the index');

SELECT * FROM finish();
ROLLBACK;
