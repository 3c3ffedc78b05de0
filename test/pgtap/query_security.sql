-- A whole query checks the privileges that stock's plan does, and tells nothing of rows that a policy or a barrier hides.
CREATE TABLE staff WITH (autovacuum_enabled = off) AS SELECT id, id % 2 AS tenant, id * 100 AS salary FROM generate_series(1, 2000) id;
CREATE TABLE guarded WITH (autovacuum_enabled = off) AS TABLE staff;
CREATE TABLE members WITH (autovacuum_enabled = off) AS SELECT 1 AS tenant;
CREATE TABLE listed WITH (autovacuum_enabled = off) AS TABLE staff;
CREATE TABLE costly WITH (autovacuum_enabled = off) AS TABLE staff;
CREATE TABLE correlated WITH (autovacuum_enabled = off) AS TABLE staff;
CREATE TABLE called WITH (autovacuum_enabled = off) AS TABLE staff;
ANALYZE staff, guarded, members, listed, costly, correlated, called;
\ir include/cache_prologue.sql
\ir ../sql/include/whole.sql
\set ECHO none
SELECT no_plan();

CREATE ROLE regress_tenant;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
ALTER TABLE listed ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON guarded USING (tenant = 1);
CREATE POLICY own ON listed USING (tenant IN (SELECT tenant FROM members));
-- PostgreSQL runs a cheap leakproof clause before each of these.
CREATE FUNCTION is_member(tenant int) RETURNS boolean STABLE LANGUAGE plpgsql AS 'BEGIN RETURN tenant = 1; END';
ALTER TABLE costly ENABLE ROW LEVEL SECURITY;
ALTER TABLE correlated ENABLE ROW LEVEL SECURITY;
ALTER TABLE called ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON costly USING (tenant * 1 + 0 IN (SELECT tenant FROM members));
CREATE POLICY own ON correlated USING ((SELECT count(*) FROM members WHERE tenant = correlated.tenant) > 0);
CREATE POLICY own ON called USING (is_member(tenant));
GRANT SELECT ON costly, correlated, called TO regress_tenant;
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
FROM unnest('{guarded, listed, barrier, costly, correlated, called}'::text[]) source, lines($$
    SELECT tenant, count(*), sum(salary) FROM %s GROUP BY 1
    SELECT count(*) FROM %s WHERE 1 / (id %% 2) > 0
    SELECT count(*), max(s.id) FROM staff s JOIN %s g ON g.id = s.id WHERE g.salary < 0
    SELECT count(*) FROM staff s WHERE id IN (SELECT id FROM %s WHERE salary < 0)
    SELECT g.id, s.id FROM %s g LEFT JOIN staff s ON s.id = g.id WHERE g.salary < 0 ORDER BY 1
    SELECT count(*) FROM %s g JOIN staff s ON s.id = 1 / (g.id %% 2)
    SELECT count(*) FROM staff s WHERE id IN (SELECT id / (id %% 2) FROM %s)
$$) query;
SELECT as_tenant('SELECT sum(salary) FROM plain', '^1 rows');

-- A host call sees no hidden row either.
CREATE FUNCTION spy(id int) RETURNS boolean STABLE COST 0.001 LANGUAGE plpgsql
AS $$ BEGIN IF id % 2 = 0 THEN RAISE 'saw %', id; END IF; RETURN id < 100; END $$;
SELECT unnest(ARRAY[as_tenant(format(query, source), '^\d+ rows'),
                    is(course_of(top_node(format(query, source), settings => :'tenant')), 'whole', 'on the device')])
FROM unnest('{listed, costly, correlated, called}'::text[]) source, lines($$
    SELECT count(*) FROM %s WHERE spy(id) AND salary < 90000
    SELECT spy(id), count(*) FROM %s GROUP BY 1
    SELECT id FROM %s WHERE salary > 300 ORDER BY 1 / (id %% 2), id LIMIT 3
$$) query;
SELECT matches(explained('SELECT id FROM listed WHERE salary = 300', 'COSTS off', :'tenant'),
               'GpuQuery.*Scan on listed\s+Filter: \(listed.salary = 300\)', 'a plain test is made before the subquery');

-- All that a query shows of itself to the role, apart from times and its own text.
CREATE FUNCTION traces(query text) RETURNS text LANGUAGE sql
RETURN regexp_replace(explained(query, 'ANALYZE, COSTS off, SUMMARY off, BUFFERS off', '{"role": "regress_tenant"}'),
                      'time=[\d.]+|Time: [\d.]+|Filter: [^\n]+', '', 'g');

-- Only a hidden row has the first salary, and no row has the second.
SELECT is(traces(format(query, source, 200)), traces(format(query, source, 250)), format(query, source, 'a hidden one'))
FROM unnest('{guarded, listed, barrier, costly, correlated, called}'::text[]) source, lines($$
    SELECT count(*) FROM %s WHERE salary = %s
    SELECT count(*) FROM %s g JOIN staff s ON s.id = g.salary WHERE s.id = %s
$$) query;

CREATE FUNCTION traffic(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    earlier record;
BEGIN
    SELECT sum(chunks) AS chunks, sum(bytes_in + bytes_out) AS bytes INTO earlier FROM pg_stat_gpu;
    PERFORM whole_outcome(query, '{"role": "regress_tenant"}');
    RETURN (SELECT ROW(sum(chunks) - earlier.chunks, sum(bytes_in + bytes_out) - earlier.bytes) FROM pg_stat_gpu);
END $$;
SELECT is(traffic(format(query, 200)), traffic(format(query, 250)), 'nor does pg_stat_gpu tell')
FROM (VALUES ('SELECT count(*) FROM called WHERE salary = %s')) v (query);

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
