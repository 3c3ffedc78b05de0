\set ECHO none
-- The table "orders": a year of ordinary data in every type that a device reads, with a few NULLs.
SET TimeZone = 'America/New_York';
SET DateStyle = 'ISO';
CREATE TYPE status AS ENUM ('new', 'shipped', 'closed');
ALTER TYPE status ADD VALUE 'paid' BEFORE 'shipped';

CREATE TABLE orders AS
SELECT id,
       (id * 7 % 50)::int2 AS quantity,
       id * 1000003::int8 AS account,
       nullif(id % 13, 0) AS region,
       (id * 7919 % 100000 / 100.0 - 50)::numeric(12, 2) AS total,
       (id % 11 / 100.0)::numeric(4, 2) AS discount,
       (id * 31 % 997 / 9.7)::float4 AS weight,
       (id * 613 % 1201 / 10.01 - 59.9)::float8 AS latitude,
       (id * 389 % 3593 / 10.01 - 179.3)::float8 AS longitude,
       CASE WHEN id % 17 > 0 THEN id % 3 = 0 END AS is_gift,
       ('{new, paid, shipped, closed}'::status[])[id % 4 + 1] AS status,
       timestamptz '2024-01-01 00:00+00' + id * interval '8:47:13.25' AS placed_at,
       timestamp '2024-01-03' + id * interval '8:49:07' AS shipped_at,
       date '2024-01-01' + id * 3 % 366 AS due_on,
       time '00:00' + id * interval '97 seconds' AS slot,
       make_interval(0, id % 3, 0, id % 20, id % 30) AS delay,
       ('{Ann, bob, CAROL, Dave, erin}'::text[])[id % 5 + 1] || '.' || id
           || ('{@example.com, @Example.ORG, @mail.test}'::text[])[id % 3 + 1] AS email,
       ('{"  Paris ", Oslo, New York, oslo, Lima, Cape Town}'::varchar(20)[])[id % 6 + 1] AS city,
       ('{AB, C, DEF}'::char(3)[])[id % 3 + 1] AS code,
       (id * 37 % 1000)::text AS digits,
       md5(id::text)::uuid AS token,
       decode(md5(id::text), 'hex') AS digest,
       CASE WHEN id % 10 = 0 THEN format('2001:db8:%s::%s', id % 3, id) ELSE format('10.%s.%s.7', id % 4, id % 256) END::inet AS client,
       format('10.%s.0.0/%s', id % 3, 16 + id % 2)::cidr AS network,
       ARRAY[id % 5, id % 7, id % 11] || CASE WHEN id % 4 = 0 THEN ARRAY[id] END AS items,
       ('{red, green, blue, sale}'::text[])[id % 3 + 1 : id % 5] AS tags,
       jsonb_strip_nulls(jsonb_build_object(
           'kind', ('{web, app, phone}'::text[])[id % 3 + 1], 'visits', id % 40, 'score', round(id % 50 / 8.0, 2),
           'new', id % 2 = 0, 'coupon', CASE WHEN id % 9 = 0 THEN 'SPRING' END, 'sizes', jsonb_build_array(id % 4, 'xl'),
           'device', jsonb_build_object('os', ('{ios, linux}'::text[])[id % 2 + 1], 'version', id % 6))) AS details
FROM generate_series(1, 1000) id;
ANALYZE orders;
\set ECHO all
