-- No role learns through pg_gpu what it may not read: not from rows, counters, explanations or reused buffers.
CREATE TABLE staff WITH (fillfactor = 10, autovacuum_enabled = off) AS
SELECT id, id % 2 AS tenant, id * 100 AS salary, CASE id WHEN 2 THEN repeat('x', 100000) ELSE 'n' END AS note
FROM generate_series(1, 2000) id;
CREATE TABLE vault WITH (autovacuum_enabled = off) AS SELECT id, repeat('SECRET', 20) AS body FROM generate_series(1, 5000) id;
CREATE TABLE notices WITH (autovacuum_enabled = off) AS
SELECT id, CASE WHEN id % 3 > 0 THEN left('public', id % 7) END AS body FROM generate_series(1, 300) id;
CREATE TABLE guarded WITH (fillfactor = 10, autovacuum_enabled = off) AS TABLE staff;
CREATE TABLE host_guarded WITH (fillfactor = 10, autovacuum_enabled = off) AS TABLE staff;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
ALTER TABLE host_guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON guarded USING (tenant = 1);
CREATE POLICY own ON host_guarded USING (reverse(tenant::text || id) = reverse('1' || id));
\ir include/cache_prologue.sql
SELECT plan(26);

CREATE ROLE regress_tenant;
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM staff WHERE tenant = 1;
CREATE VIEW host_barrier WITH (security_barrier) AS SELECT * FROM staff WHERE on_host(tenant) = 1;
GRANT SELECT ON barrier, host_barrier, guarded, host_guarded, notices TO regress_tenant;
GRANT SELECT (id) ON staff TO regress_tenant;
SELECT load('staff') + load('guarded') + load('host_guarded') AS pages \gset
SET pg_gpu.force = on;

-- All that a query shows of itself to the role, apart from times and its own text.
CREATE FUNCTION traces(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    mark jsonb := counters();
    sent numeric := (SELECT sum(bytes_out) FROM pg_stat_gpu);
    node jsonb := (SELECT n FROM gpu_scans(query, 'ANALYZE, BUFFERS, TIMING off, COSTS off', '{"role": "regress_tenant"}') n);
BEGIN
    ASSERT (node -> CASE WHEN query ~ 'host_' THEN 'Pages Streamed' ELSE 'Pages Resident' END)::int > 0;
    RETURN node - 'Device Filter' || jsonb_build_object('sent', (SELECT sum(bytes_out) FROM pg_stat_gpu) - sent)
           || (SELECT jsonb_object_agg(key, counted(mark, key)) FROM jsonb_object_keys(mark) key);
END $$;

-- Only hidden rows match the first clause of each pair, and no row matches the second.
CREATE FUNCTION probes_tell_nothing(source text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT is(traces(format('SELECT id FROM %s WHERE %s', source, hit)),
              traces(format('SELECT id FROM %s WHERE %s', source, miss)), source || ': ' || hit)
    FROM (VALUES ('salary >= 200000', 'salary >= 200001'),
                 ($c$salary = 200 AND note = 'x'$c$, $c$salary = 201 AND note = 'x'$c$)) v (hit, miss)
$$;

SELECT cmp_ok(figure('SELECT id FROM staff WHERE salary >= 200001', 'Pages Skipped'), '>', 0::numeric,
              'who may read every row sees the skipped pages');
SELECT count(*) AS warmed FROM unnest('{barrier, host_barrier, guarded, host_guarded}'::text[]) source,
     traces(format('SELECT id FROM %s WHERE salary > 0 AND note = %L', source, 'x')) \gset
SELECT probes_tell_nothing(source) FROM unnest('{barrier, host_barrier, guarded, host_guarded}'::text[]) source;

CREATE FUNCTION as_tenant(statement text) RETURNS text LANGUAGE sql
AS $$ SELECT coalesce(substr(error, 7, 5), value) FROM attempt(statement, '{"role": "regress_tenant"}') $$;

SELECT is(as_tenant('SELECT count(*) FROM staff WHERE id > 1000'), '1000', 'a granted column can be scanned');
SELECT is(as_tenant(statement), '42501', 'a resident column needs its privilege: ' || statement) FROM lines($$
    SELECT count(*) FROM staff WHERE salary > 1000
    SELECT max(salary) FROM staff
    SELECT id FROM staff ORDER BY salary LIMIT 1
    SELECT count(*) FROM gpu_explain('SELECT id FROM staff WHERE salary > 1000')
$$) statement;
SELECT is(as_tenant('SELECT count(*) FROM pg_stat_gpu_cache'), '0', 'the cache view shows no table with hidden rows or columns');
SELECT is(as_tenant('SHOW pg_gpu.prewarm'), '42501', 'nor does the list of tables to load');

SELECT bag_eq($$SELECT substr(name, 8) FROM pg_settings WHERE name LIKE 'pg\_gpu.%' AND context = 'user'$$,
              '{enabled, force, enable_query, enable_aggregate, enable_top_rows, enable_join_filter, enable_cache,
                read_in_place, chunk_size, plan_lifetime}'::text[], 'a role can change only how its own queries run');

-- Each of these fills the queue's buffers and the device's with secrets, and abandons some of them.
CREATE FUNCTION after_secrets(query text, settings jsonb) RETURNS text LANGUAGE sql AS $$
    SELECT outcome(secret, settings) FROM lines($q$
        SELECT * FROM vault WHERE id > 0
        SELECT body || id, count(*) FROM vault GROUP BY 1
        SELECT * FROM vault WHERE upper(body) LIKE 'S%' LIMIT 1
    $q$) secret;
    SELECT outcome(query, settings || '{"role": "regress_tenant"}')
$$;
SELECT is(after_secrets(query, settings::jsonb), stock_outcome(query), format('reused buffers, %s: %s', settings, query))
FROM lines($$
    SELECT *, pg_column_size(body) FROM notices WHERE id > 0
    SELECT body || '!', count(*), max(body) FROM notices GROUP BY 1 ORDER BY 1
    SELECT id FROM notices WHERE concat(body, body) LIKE '%SECRET%'
$$) query, lines($$
    {"pg_gpu.enable_cache": "off", "pg_gpu.read_in_place": "off"}
    {"pg_gpu.enable_cache": "on"}
$$) settings;

-- Whoever may create objects in the target schema, or is first in the installer's search_path, must not get to run code.
DROP EXTENSION pg_gpu;
CREATE SCHEMA hostile;
CREATE FUNCTION hostile.trap() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'the trap was sprung'; END $$;
CREATE FUNCTION hostile.pg_stat_get_gpu(bait text) RETURNS boolean LANGUAGE sql RETURN hostile.trap();
SELECT format('CREATE DOMAIN %s.%s AS pg_catalog.%2$s CHECK (hostile.trap())', home, type)
FROM unnest('{hostile, pg_temp}'::text[]) home, unnest('{text, name, oid, regclass, regtype, regprocedure}'::text[]) type \gexec
SET search_path = pg_temp, hostile, pg_catalog;
CREATE EXTENSION pg_gpu SCHEMA hostile;
SET search_path = pg_catalog, public, pg_temp;
SELECT is_empty($$
    SELECT pg_describe_object(own.refclassid, own.refobjid, 0)
    FROM pg_depend member JOIN pg_depend own USING (classid, objid)
    WHERE member.refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_gpu') AND own.deptype = 'n'
      AND own.refclassid <> 'pg_namespace'::regclass
$$, 'installed among decoys, the extension uses none of them');
SELECT isnt_empty('SELECT * FROM hostile.pg_stat_gpu, hostile.gpu_info()', 'and works');
SELECT is(trusted OR NOT superuser, false, 'only a superuser can install it')
FROM pg_available_extension_versions WHERE name = 'pg_gpu' AND installed;

SELECT * FROM finish();
ROLLBACK;
