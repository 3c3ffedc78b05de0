-- An expression that is too deep or large, or a pattern whose automaton would explode, stays on the host.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/orders.sql

-- Beside a simple clause, which stays on the device, the hard one goes to the host with a reason, and soon.
CREATE FUNCTION check_refused(clause text) RETURNS text LANGUAGE sql AS $$
    SELECT check_query(query, 'split') || CASE
        WHEN (SELECT count(reason) FROM gpu_explain(query) WHERE NOT offloaded) <> 1 THEN ', FAILED, no reason' ELSE '' END
    FROM format('SELECT id FROM orders WHERE id <= 100 AND (%s)', clause) query
$$;
SET jit = off;
SET statement_timeout = '60s';

-- Deep, and large.
SELECT check_refused(repeat('(id + 1) # (', 400) || 'id' || repeat(')', 400) || ' > 50');
SELECT check_refused(string_agg(format('id * %s = quantity + %s', n, n * 3), ' OR ')) FROM generate_series(1, 3000) n;

-- A deterministic automaton for these would have 2^40 states.
SELECT check_refused($$email ~ '[a-m].{40}$'$$);
SELECT check_refused($$email SIMILAR TO '%e_{40}'$$);
SELECT check_query(format('SELECT id FROM orders WHERE email LIKE %L', '%e' || repeat('_', 40)), 'anywhere');
SELECT check_query(format('SELECT id FROM orders WHERE email ILIKE %L', repeat('%a_', 5000)), 'anywhere');

-- No automaton can match a back-reference.
SELECT check_refused($$email ~ '(\d)\1'$$);
SELECT check_filters('orders', $$
    email ~ '\d(?=@e)'
    email ~ '(?<!1)0@'
    email ~ '\mexample\M'
    email ~ '('
$$, 'anywhere');

-- What is large but reasonable still runs on the device.
SELECT check_query('SELECT id FROM orders WHERE ' || string_agg(format('id * %s = quantity', n), ' OR '))
FROM generate_series(1, 40) n;
SELECT check_query('SELECT id FROM orders WHERE id' || repeat(' + quantity', 30) || ' > 2000');
SELECT check_query(format('SELECT id FROM orders WHERE email ~ %L', string_agg('\.' || n * 7 || '@', '|')))
FROM generate_series(1, 50) n;
