-- Privileges, row-level security and security barriers: neither an error, a function's side effect
-- nor a counter tells of a hidden row.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE secrets AS SELECT id, id % 10 AS tenant, id AS secret FROM generate_series(1, 2000) id;
CREATE TABLE forbidden AS TABLE secrets;
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM forbidden WHERE tenant = 1;
CREATE ROLE regress_gpu_tenant;
GRANT SELECT, UPDATE ON secrets, barrier TO regress_gpu_tenant;
ALTER TABLE secrets ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON secrets USING (tenant = current_setting('test.tenant')::int);
CREATE FUNCTION leak(id int) RETURNS boolean COST 0.0001 LANGUAGE plpgsql
AS $$ BEGIN IF id % 10 <> 1 THEN RAISE 'saw row %', id; END IF; RETURN true; END $$;

-- Row 2 is hidden and would divide by zero; row 11 is visible and does.
SET ROLE regress_gpu_tenant;
SET test.tenant = 1;
SELECT check_filters('secrets', $$
    true
    secret < 100
    leak(id)
    100 / (secret - 2) > 0
    100 / (secret - 11) > 0
$$, 'offloaded');
SELECT check_filters('barrier', $$
    leak(id)
    100 / (secret - 2) > 0
$$, 'offloaded');
SELECT check_query('UPDATE secrets SET secret = 0 WHERE secret < 100 RETURNING id', 'offloaded');
SELECT figure('SELECT id FROM secrets WHERE 100 / (secret - 2) > 0', 'Rows Rechecked');
SELECT id FROM forbidden WHERE tenant = 1;

-- A cached plan follows the policy's inputs.
PREPARE first_ids AS SELECT id FROM secrets WHERE id < 20;
EXECUTE first_ids;
SET test.tenant = 2;
EXECUTE first_ids;
SELECT check_placement('EXECUTE first_ids');

-- With the policy on the host, only leakproof clauses may go before it.
RESET ROLE;
ALTER POLICY own ON secrets USING (on_host(tenant) = 1);
SET ROLE regress_gpu_tenant;
SELECT check_filter('secrets', '100 / (secret - 2) > 0', 'stock');
SELECT check_filter('secrets', 'secret < 100 AND 100 / (secret - 2) > 0', 'split');
SELECT node ->> 'Device Filter', node ? 'Rows Rechecked'
FROM gpu_scans('SELECT id FROM secrets WHERE secret < 100 AND 100 / (secret - 2) > 0') node;

RESET ROLE;
DROP OWNED BY regress_gpu_tenant;
DROP ROLE regress_gpu_tenant;
