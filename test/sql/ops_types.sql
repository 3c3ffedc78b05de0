-- Enums, uuid, bytea, addresses, arrays and jsonb are decided on the device.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/orders.sql

-- "paid" was added last, so its OID is out of order.
SELECT check_filters('orders', $$
    status = 'paid'
    status IN ('new', 'closed')
    status < 'shipped'
    status BETWEEN 'paid' AND 'shipped'
    GREATEST(status, 'paid') = 'paid'
    token = 'c4ca4238-a0b9-2382-0dcc-509a6f75849b'
    token >= 'f0000000-0000-0000-0000-000000000000'
    token IN ('c4ca4238a0b923820dcc509a6f75849b', 'c81e728d9d4c2f636f067f89cc14862c')
    digest = '\xc4ca4238a0b923820dcc509a6f75849b'
    digest < '\x10'
    length(digest) = 16
    client = '10.1.1.7'
    client > '10.3.200.0'
    client << '10.2.0.0/16'
    client <<= '2001:db8:1::/48'
    network >> client
    network >>= '10.1.0.0/17'
    network && '10.0.200.0/24'
$$);

SELECT check_filters('orders', $$
    10 = ANY (items)
    region = ANY (items)
    0 < ALL (items)
    'sale' = ANY (tags)
    items @> '{1, 2}'
    items <@ '{0, 1, 2, 3}'
    items && '{9, 10}'
    tags @> '{red, green}'
    tags && ARRAY['sale', 'none']
    items[2] = 6
    items[4] IS NULL
    items[region] > 5
    tags[1] = 'blue'
    cardinality(items) = 4
    cardinality(tags) = 0
$$);

SELECT check_filters('orders', $$
    details ->> 'kind' = 'app'
    details ->> 'coupon' IS NULL
    details ->> 'kind' ILIKE 'P%'
    details -> 'device' ->> 'os' = 'ios'
    details -> 'sizes' ->> -1 = 'xl'
    details -> 'coupon' IS NOT NULL
    details #>> '{device, os}' IN ('linux', 'bsd')
    details #> '{sizes, 2}' IS NULL
    details ? 'coupon'
    details -> 'sizes' ? 'xl'
    details @> '{"kind": "web", "new": true}'
    details @> '{"device": {"version": 2.0}}'
    details @> '{"sizes": [3]}'
    details ->> 'visits' = '7'
    (details ->> 'visits')::int > 37
    (details -> 'visits')::int > 37
    (details ->> 'score')::numeric > 5.9
    (details -> 'score')::numeric > 5.9
    (details -> 'score')::float8 > 5.9
    (details ->> 'score')::float8 > 5.9
    (details -> 'new')::bool
    (details ->> 'new')::bool
    (details #>> '{device, version}')::bigint = 5
    details ->> 'visits' = '0'
    details ->> 'visits' <> 'none'
    'true' = details ->> 'new'
    details ->> 'visits' IN ('many', '7')
    details ->> 'visits' NOT IN ('many', '')
    CASE details ->> 'visits' WHEN 'many' THEN true WHEN '7' THEN true END
$$);

SELECT check_filters('orders', $$
    (details ->> 'kind')::int > 0
    (details -> 'kind')::int > 0
    (details ->> 'score')::int > 0
    (details ->> 'new')::numeric > 0
$$, 'offloaded');

-- A prepared plan learns of a label that is added later.
PREPARE early AS SELECT count(*) FROM orders WHERE status < 'paid';
EXECUTE early;
ALTER TYPE status ADD VALUE 'draft' BEFORE 'new';
INSERT INTO orders (id, status) VALUES (0, 'draft');
EXECUTE early;
SELECT check_placement('EXECUTE early');

-- A cast without a function keeps a value's bits, which a device holds in another form if they are a float's.
CREATE TABLE bits AS SELECT id, (id - 50) / 4.0::float8 AS real_number, NULL::timestamp AS stamp FROM generate_series(1, 100) id;
CREATE CAST (float8 AS timestamp) WITHOUT FUNCTION;
CREATE CAST (timestamp AS float8) WITHOUT FUNCTION;
UPDATE bits SET stamp = real_number::timestamp;
SELECT check_query('SELECT id FROM bits WHERE ' || clause, 'anywhere') FROM lines($$
    stamp::float8 < -3
    stamp::float8 * 2 < -3
    real_number::timestamp = stamp
$$) clause;
DROP CAST (float8 AS timestamp);
DROP CAST (timestamp AS float8);
