-- A whole query checks the privileges that stock's plan does, and tells nothing of rows that a policy or a barrier hides.
CREATE TABLE staff WITH (autovacuum_enabled = off) AS SELECT id, id % 2 AS tenant, id * 100 AS salary FROM generate_series(1, 2000) id;
CREATE TABLE guarded WITH (autovacuum_enabled = off) AS TABLE staff;
CREATE TABLE members WITH (autovacuum_enabled = off) AS SELECT 1 AS tenant;
CREATE TABLE listed WITH (autovacuum_enabled = off) AS TABLE staff;
ANALYZE staff, guarded, members, listed;
\ir include/cache_prologue.sql
\ir ../sql/include/whole.sql
\set ECHO none
SELECT no_plan();

CREATE ROLE regress_tenant;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
ALTER TABLE listed ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON guarded USING (tenant = 1);
CREATE POLICY own ON listed USING (tenant IN (SELECT tenant FROM members));
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM staff WHERE tenant = 1;
CREATE VIEW plain AS SELECT * FROM staff WHERE tenant = 1;
GRANT SELECT ON barrier, plain, guarded, listed, members TO regress_tenant;
GRANT SELECT (id) ON staff TO regress_tenant;
REVOKE EXECUTE ON FUNCTION int4xor(int, int), min(int) FROM PUBLIC;
SET pg_gpu.force = on;
\set tenant '{"role": "regress_tenant"}'

CREATE FUNCTION as_tenant(query text, expected text) RETURNS text LANGUAGE sql AS $$
    SELECT ok(ours = stock AND ours ~ expected, query) || CASE WHEN ours = stock AND ours ~ expected THEN '' ELSE diag(ours) END
    FROM whole_outcome(query, '{"role": "regress_tenant"}') ours,
         whole_outcome(query, '{"role": "regress_tenant", "pg_gpu.enabled": "off"}') stock
$$;

SELECT as_tenant(query, '^ERROR 42501') FROM lines($$
    SELECT sum(salary) FROM staff
    SELECT count(*) FROM staff a JOIN staff b ON b.tenant = a.id
    SELECT count(*) FROM guarded WHERE id IN (SELECT salary FROM staff)
    SELECT sum(id # 3) FROM staff
    SELECT min(id) FROM staff
$$) query;

-- Only hidden rows have an even id, and so only they divide by zero.
SELECT unnest(ARRAY[as_tenant(format(query, source), '^\d+ rows'),
                    is(course_of(top_node(format(query, source), settings => :'tenant')), 'whole', 'on the device')])
FROM unnest('{guarded, listed, barrier}'::text[]) source, lines($$
    SELECT tenant, count(*), sum(salary) FROM %s GROUP BY 1
    SELECT count(*) FROM %s WHERE 1 / (id %% 2) > 0
    SELECT count(*) FROM %s g JOIN staff s ON s.id = 1 / (g.id %% 2)
    SELECT count(*) FROM staff s WHERE id IN (SELECT id / (id %% 2) FROM %s)
$$) query;
SELECT as_tenant('SELECT sum(salary) FROM plain', '^1 rows');

-- All that a query shows of itself to the role, apart from times and its own text.
CREATE FUNCTION traces(query text) RETURNS text LANGUAGE sql
RETURN regexp_replace(explained(query, 'ANALYZE, COSTS off, SUMMARY off, BUFFERS off', '{"role": "regress_tenant"}'),
                      'time=[\d.]+|Time: [\d.]+|Filter: [^\n]+', '', 'g');

-- Only a hidden row has the first salary, and no row has the second.
SELECT is(traces(format(query, source, 200)), traces(format(query, source, 250)), format(query, source, 'a hidden one'))
FROM unnest('{guarded, listed, barrier}'::text[]) source, lines($$
    SELECT count(*) FROM %s WHERE salary = %s
    SELECT count(*) FROM %s g JOIN staff s ON s.id = g.salary WHERE s.id = %s
$$) query;

PREPARE total AS SELECT count(*) FROM guarded;
SELECT results_eq('total', 'VALUES (2000::int8)', 'a prepared query gives its owner every row');
SET ROLE regress_tenant;
SELECT results_eq('total', 'VALUES (1000::int8)', 'and a tenant only its own');
RESET ROLE;
REVOKE SELECT ON guarded FROM regress_tenant;
SET ROLE regress_tenant;
SELECT throws_ok('EXECUTE total', '42501', NULL, 'until the privilege is revoked');
RESET ROLE;

SELECT * FROM finish();
ROLLBACK;
