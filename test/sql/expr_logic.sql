-- Three-valued logic, null tests, BETWEEN, IN, ANY, ALL, CASE and COALESCE, and which errors they hide.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE truth AS
SELECT a, b, c FROM unnest('{t,f,NULL}'::bool[]) a, unnest('{t,f,NULL}'::bool[]) b, unnest('{t,f,NULL}'::bool[]) c;
CREATE TABLE facts AS
SELECT id, nullif(id % 10, 7) AS k, nullif(id % 7 - 3, 3)::int8 AS den, nullif(id % 5, 0) / 2::float8 AS f,
       (id % 8 * 0.5)::numeric(4, 1) AS n, (ARRAY['red', 'green', '', NULL])[1 + id % 4] AS t, point(id, 0) AS p
FROM generate_series(1, 1000) id;
UPDATE facts SET p = NULL WHERE id % 100 = 0;

-- A filter cannot tell false from null, so each expression is also negated and tested for null.
CREATE FUNCTION check_three_ways(source text, expressions text) RETURNS text LANGUAGE sql AS $$
    SELECT summary(check_filter(source, format(form, expression)))
    FROM lines(expressions) expression, unnest('{%s, NOT (%s), (%s) IS NULL}'::text[]) form
$$;

SELECT check_three_ways('truth', $$
    a AND b
    a OR b
    a AND NOT b AND c
    a OR b AND c
    (a OR b) AND (NOT a OR c)
    a IS NULL OR b
    a IS NOT NULL AND b
    CASE WHEN a THEN b ELSE c END
    CASE WHEN a THEN b WHEN b THEN c END
    CASE a WHEN b THEN c WHEN c THEN true ELSE false END
    COALESCE(a, b, c)
    a IN (b, c)
$$);
SELECT check_three_ways('facts', $$
    k BETWEEN 2 AND 5
    k NOT BETWEEN den AND 5
    k BETWEEN SYMMETRIC 5 AND den
    k IN (1, 3, 3, 9)
    k IN (1, NULL)
    k NOT IN (1, 3)
    k IN (den, 4)
    den IN (0, -3, 5000000000)
    id IN (900, 2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, -1, NULL)
    k = ANY ('{}')
    k <> ALL ('{}')
    k = ANY ('{{1, 2}, {3, 4}}')
    k = ANY ('{1, 4294967298}'::int8[])
    k <> ANY ('{1, 1}')
    k = ALL ('{1, NULL}')
    k > ANY ('{8, 3, NULL}')
    k <= ALL ('{8, 3}')
    f IN (0.5, 'NaN', 2)
    n IN (0.50, 3, 7)
    t IN ('red', '', 'gree')
    t <> ALL ('{red, NULL}')
    CASE k WHEN 1 THEN id WHEN 2 THEN den ELSE 0 END > 1
    CASE t WHEN 'red' THEN n WHEN '' THEN 1.25 END > 1
    CASE WHEN k > 4 THEN t ELSE 'red' END = 'red'
    CASE WHEN k > 4 THEN CASE den WHEN 1 THEN f END ELSE k END >= 1
    COALESCE(k, den, 0) > 1
    COALESCE(f, n) = 2
    COALESCE(t, 'red') LIKE 'r%'
$$);
SELECT check_filters('facts', $$
    k IS NULL
    t IS NOT NULL
    n IS NOT NULL AND f IS NULL
    k + den IS NULL
$$);
SELECT check_filters('facts', $$
    p IS NULL
    facts IS NULL
    facts IS NOT NULL
    ROW(k, t) IS NULL
    k = ANY (NULL::int[])
    k NOT IN (1, NULL)
$$, 'anywhere');

-- A branch that is not taken raises nothing, and does not cost a recheck.
SELECT check_filters('facts', $$
    CASE WHEN den = 0 THEN false ELSE id / den > 100 END
    CASE WHEN den = 0 THEN false WHEN id / den > 100 THEN true END
    CASE den WHEN 0 THEN 0 ELSE id % den END = 1
    COALESCE(id, 1 / (den - den)) > 900
    den = 0 OR id / den > 100
    k = 1 OR (den <> 0 AND id / den > 100)
$$);
SELECT check_filter('facts', 'den <> 0 AND id / den > 100', 'offloaded');

-- One that is taken does raise, even if the result would not depend on it.
SELECT check_filters('facts', $$
    CASE WHEN den = 0 THEN id / den > 0 ELSE true END
    CASE WHEN id / den > 0 THEN true ELSE true END
    id / den > 100 OR den = 0
    COALESCE(k, id / den) > 0
    id / den IS NULL
    id / den = ANY ('{}')
$$);

-- Clauses that the device cannot run stay in the same node.
SELECT check_filters('facts', $$
    k = 3 AND on_host(den) > 0
    on_host(t) = 'red' AND id < 500 AND on_host(k) > 2
    den <> 0 AND on_host(id) / den > 100
    k = 3 AND on_host(id) / den > 100
$$, 'split');
SELECT check_filter('facts', 'k = 3 OR on_host(den) > 0', 'stock');

-- An expression too large for the device is still answered.
SELECT left(check_filter('facts', string_agg(format('k + %s = id', i), ' OR '), 'anywhere'), 40)
FROM generate_series(1, 500) i;
SELECT left(check_filter('facts', repeat('k + (', 200) || 'id' || repeat(')', 200) || ' > 900', 'anywhere'), 40);
SELECT left(check_filter('facts', format('id = ANY (%L)', array_agg(i * 3)), 'anywhere'), 40)
FROM generate_series(1, 20000) i;
