-- Keys that put values into buckets are estimated at about their number of buckets, and so are offloaded.
\ir include/prologue.sql
\ir ../sql/include/whole.sql
\set ECHO none
SELECT plan(64);

SET TimeZone = 'UTC';
CREATE TABLE visits AS
    SELECT timestamptz '2024-01-01' + id * interval '5 minutes' AS at, date '2020-01-01' + id / 100 AS day, id,
           id * 0.25::float8 AS seconds, id / 8.0 AS price, id % 3 AS kind
    FROM generate_series(1, 200000) id;
ANALYZE visits;

CREATE FUNCTION by(keys text) RETURNS text LANGUAGE sql RETURN format('SELECT count(*) FROM visits GROUP BY %s', keys);

CREATE FUNCTION expected_groups(keys text) RETURNS numeric LANGUAGE sql
RETURN (explained(by(keys), 'FORMAT JSON', '{"pg_gpu.force": "on"}')::jsonb #> '{0, Plan, Plan Rows}')::numeric;

CREATE FUNCTION check_estimate(keys text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    actual numeric;
BEGIN
    EXECUTE format('SELECT count(*) FROM (%s) groups', by(keys)) INTO actual;
    RETURN NEXT cmp_ok(expected_groups(keys), '>=', 0.9 * actual, keys || ' is not underestimated');
    RETURN NEXT cmp_ok(expected_groups(keys), '<=', 1.1 * actual + 2, keys || ' is not overestimated');
END $$;

SELECT check_estimate(keys) FROM unnest(ARRAY[
    $$date_trunc('month', at)$$, $$date_trunc('DAYS', at)$$, $$date_trunc('hour', at, 'Asia/Tokyo')$$,
    $$date_trunc('week', at AT TIME ZONE 'Europe/Paris')$$, $$date_trunc('quarter', day)$$,
    $$date_trunc('day', at - interval '4 hours')$$, $$date_bin('6 hours', at, '2024-01-01')$$, 'at::date',
    'extract(hour FROM at)', 'extract(year FROM day)', $$date_part('dow', at)$$, 'floor(extract(epoch FROM at) / 86400)',
    $$extract(day FROM at) + 1$$, $$date_trunc('month', at), kind$$, 'extract(isodow FROM at), extract(hour FROM at)',
    'id / 1000', 'id / -1000 * 1000', 'id % 17', 'floor(seconds / 60)', '(price / 100)::int', 'ceil(price * 0.01)',
    $$CASE WHEN id < 1000 THEN 'early' ELSE 'late' END$$, 'kind']) keys;

SELECT cmp_ok(expected_groups(keys), '>', 100000::numeric, keys || ' has no buckets')
FROM unnest(ARRAY['id + 1', 'id / (kind + 1)', '1000000000 / id + id', $$date_trunc('second', at)$$, 'id / 0']) keys;

\set monthly 'SELECT to_char(date_trunc(''month'', at), ''YYYY-MM''), count(*) FROM visits GROUP BY date_trunc(''month'', at) ORDER BY 1'
\set hundreds 'SELECT id / 100 * 100, sum(id / 100) FROM visits GROUP BY id / 100 HAVING id / 100 % 2 = 0 OR min(id) < 500 ORDER BY 1'
SELECT matches(explained(:'monthly', 'COSTS off'), 'GpuQuery', 'counts by month are offloaded at default settings');
SELECT is(check_course(:'monthly'), 'ok, 23 rows', 'and are right');
SELECT matches(explained(:'hundreds', 'COSTS off'), 'GpuQuery.*Group Key: \((visits\.)?id / 100\)\n',
               'an expression over a key does not make its column a key');
SELECT is(check_course(:'hundreds'), 'ok, 1003 rows', 'and is right');
SELECT ok(whole_outcome(query, '{"pg_gpu.force": "on"}') = whole_outcome(query, '{"pg_gpu.enabled": "off"}')
          AND (course_of(top_node(query, settings => '{"pg_gpu.force": "on"}')) <= 'in part' OR query ~ 'random|series'), query)
FROM unnest(ARRAY[
    'SELECT count(*) FROM visits GROUP BY id / 1000 ORDER BY -(id / 1000)',
    'SELECT sum(id / 1000 + count(*)) OVER (ORDER BY id / 1000 * 2) FROM visits GROUP BY id / 1000 ORDER BY 1',
    'SELECT id % 7 IN (SELECT generate_series(kind, 4)), count(*) FROM visits GROUP BY id % 7, kind ORDER BY 1, 2',
    'SELECT max(id) > 5 AND (id > 9 AND kind = 1), count(*) FROM visits GROUP BY id > 9 AND kind = 1 ORDER BY 2',
    'SELECT CASE id % 5 WHEN 1 THEN kind ELSE id % 5 + kind END FROM visits GROUP BY id % 5, kind ORDER BY 1',
    'SELECT id % 5 + 1 FROM visits GROUP BY id % 5 HAVING id % 5 > random() - 1 ORDER BY 1']) query;

-- The range covers rows that a policy hides.
CREATE ROLE regress_visitor;
GRANT SELECT ON visits TO regress_visitor;
SET ROLE regress_visitor;
SELECT cmp_ok(expected_groups('id / 1000'), '<', 300::numeric, 'a role that may read the column gets the estimate');
RESET ROLE;
ALTER TABLE visits ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON visits USING (kind = 1);
SET ROLE regress_visitor;
SELECT cmp_ok(expected_groups('id / 1000'), '>', 10000::numeric, 'one under row security does not');
SELECT cmp_ok(expected_groups('id % 17'), '=', 17::numeric, 'unless it needs no statistics');
RESET ROLE;

SELECT * FROM finish();
ROLLBACK;
