-- Who may load, drop and see a cached table, and what the functions refuse.
CREATE TABLE items WITH (autovacuum_enabled = off) AS SELECT id, id % 10 AS k FROM generate_series(1, 200) id;
CREATE TABLE guarded WITH (autovacuum_enabled = off) AS TABLE items;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY few ON guarded USING (k = 1);
CREATE UNLOGGED TABLE unlogged AS TABLE items;
CREATE TEMPORARY TABLE temporary AS TABLE items;
CREATE TABLE locked AS TABLE items;
CREATE VIEW viewed AS TABLE items;
CREATE INDEX indexed ON items (id);
CREATE SEQUENCE counter;
SET client_min_messages = warning;
DROP ROLE IF EXISTS regress_cache_owner;
CREATE ROLE regress_cache_owner;
ALTER TABLE items OWNER TO regress_cache_owner;
\ir include/cache_prologue.sql
SELECT plan(30);

CREATE ROLE regress_reader;
CREATE ROLE regress_column_reader;
CREATE ROLE regress_stranger;
CREATE ROLE regress_monitor IN ROLE pg_read_all_stats;
GRANT ALL ON items, guarded TO regress_reader;
GRANT SELECT (k) ON items TO regress_column_reader;
LOCK locked;

-- A statement's value, or its SQLSTATE.
CREATE FUNCTION run_as(role text, statement text) RETURNS text LANGUAGE sql
AS $$ SELECT coalesce(substr(error, 7, 5), value) FROM attempt(statement, jsonb_build_object('role', role)) $$;

SELECT is(run_as('regress_reader', $$SELECT gpu_cache_load('items')$$), '42501', 'no privilege allows loading');
SELECT is(cached('items'), 'nothing', 'so nothing is loaded');
SELECT is(run_as('regress_cache_owner', $$SELECT gpu_cache_load('items')$$), '1', 'the owner may load');
SELECT is(run_as('regress_reader', $$SELECT gpu_cache_drop('items')$$), '42501', 'no privilege allows dropping');
SELECT is(gpu_cache_load('guarded'), 1::bigint, 'a superuser may load any table');

SELECT is(run_as(role, $$SELECT coalesce(string_agg(relation::text, ' ' ORDER BY relation::text), '')
                         FROM pg_stat_gpu_cache WHERE datname = current_database()$$),
          tables, format('%s sees: %s', role, tables))
FROM (VALUES ('regress_cache_owner', 'items'), ('regress_reader', 'items'), ('regress_column_reader', ''),
             ('regress_stranger', ''), ('regress_monitor', 'guarded items')) v (role, tables);
SELECT is(run_as('regress_stranger', 'SELECT count(*) FROM pg_stat_get_gpu_cache()'), '0',
          'the function behind the view shows no more');
SELECT is(run_as('regress_reader', $$SELECT trace_now('SELECT count(*) FROM guarded WHERE k > 0')$$), 'resident 1',
          'a policy holds for resident rows');
SELECT is(run_as('regress_stranger', $$SELECT outcome('SELECT id FROM items WHERE k > 0', '{"pg_gpu.force": "on"}')$$),
          'ERROR 42501: permission denied for table items', 'and so do privileges');

SELECT is(run_as('regress_cache_owner', $$SELECT gpu_cache_drop('items')$$), '', 'the owner may drop');
SELECT is(cached('items'), 'nothing', 'which a rollback does not undo');
SELECT lives_ok($$SELECT gpu_cache_drop('items')$$, 'dropping what is not cached does nothing');

SELECT is(run_as('regress_cache_owner', $$SELECT set_config('pg_gpu.cache_exclude', 'items', true)$$), '42501',
          'pg_gpu.cache_exclude is for superusers');

SELECT throws_ok('SELECT ' || call, sqlstate, NULL, call || ' is refused')
FROM (VALUES ($$gpu_cache_load('items', '{k, missing}')$$, '42703'), ($$gpu_cache_load('items', '{ctid}')$$, '42703'),
             ($$gpu_cache_load('items', '{k, NULL}')$$, '22004'), ($$gpu_cache_load(0)$$, '42P01'),
             ($$gpu_cache_load('viewed')$$, '42809'), ($$gpu_cache_load('indexed')$$, '42809'),
             ($$gpu_cache_drop('counter')$$, '42809'), ($$gpu_cache_load('unlogged')$$, '55000'),
             ($$gpu_cache_load('temporary')$$, '55000'), ($$gpu_cache_load('pg_class')$$, '55000'),
             ($$gpu_cache_load('locked')$$, '55000')) v (call, sqlstate);
SET pg_gpu.cache_exclude = items;
SELECT throws_ok($$SELECT gpu_cache_load('items')$$, '55000', NULL, 'an excluded table is refused');
SELECT is(gpu_cache_load(NULL), NULL, 'no table gives no answer');

SELECT * FROM finish();
ROLLBACK;
REASSIGN OWNED BY regress_cache_owner TO CURRENT_USER;
DROP ROLE regress_cache_owner;
