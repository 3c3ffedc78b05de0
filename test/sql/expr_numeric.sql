-- numeric is exact. What does not fit in 128 bits is undecided, and the backend gives the answer.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/check_values.sql

CREATE TABLE prices AS
SELECT id, ((id * 7919 % 20001 - 10000) * 1.37)::numeric(15, 2) AS price, (id % 11 / 100.0)::numeric(3, 2) AS discount,
       CASE WHEN id % 13 <> 0 THEN round((id - 100) * 123.456789, id % 9 - 2) END AS free
FROM generate_series(1, 200) id;
CALL check_values('prices', $$
    -price
    price + discount
    price - free
    price * (1 - discount)
    price * (1 - discount) * (1 + discount)
    free * free
    free * id + 0.00001
$$);
SELECT check_filters('prices', $$
    discount BETWEEN 0.05 AND 0.07
    discount = 0.050000
    discount > 0.0500000000000000000001
    discount < 0.055
    discount + 0.2 = 0.3
    discount IN (0, 0.1, 0.025)
    free = 0
    free > price
    price * discount > 500
$$);

-- Around the limits of 64 and 128 bits, and far beyond them.
CREATE TABLE edges AS SELECT unnest('{NULL, 0, -0.0001, 10000, 9223372036854775808, -18446744073709551616,
    13043817825332782213, 99999999999999999999999999999999999999, 170141183460469231731687303715884105727,
    -170141183460469231731687303715884105728, 170141183460469231731687303715884105728,
    0.00000000000000000000000000000000000001, 1.0000000000000000000000000000000000000000, 1e300, 1e-300,
    NaN, Infinity, -Infinity}'::numeric[]) AS n;
CREATE TABLE pairs AS SELECT row_number() OVER ()::int AS id, l.n AS l, r.n AS r FROM edges l, edges r;
SELECT summary(check_filter('pairs', format(form, op), 'offloaded'))
FROM unnest('{l %s r, l + r %s 0, l - r %s l, l * r %s 0, l * r %s r, -l %s r}'::text[]) form, comparisons() op;
CALL check_values('pairs', $$
    l + r
    l - r
    l * r
$$, 'offloaded');
SELECT check_filters('pairs', $$
    l < 1e100
    l > 1e-100
    l = 'NaN'
    l IN (0, 1e300)
    l * 1e131000 > 0
$$, 'anywhere');

-- A few wide values cost only their own rows.
INSERT INTO prices SELECT id, 1, 0, 1e60 + id FROM generate_series(201, 205) id;
SELECT check_filter('prices', 'free > price', 'mostly decided');
SELECT figure('SELECT id FROM prices WHERE free * free > price', 'Rows Rechecked');
