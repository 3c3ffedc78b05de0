\set ECHO none
-- create_all_types(rows) makes the table all_types: a column of each common type, whether or not a device can compute
-- with it, with its odd values and with nulls. as_stored(column) is a select list that tells any two values apart.
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE TYPE pair AS (number int, word text);
CREATE DOMAIN price AS numeric(8, 2);

CREATE FUNCTION cycle(id int, choices anyarray) RETURNS anyelement LANGUAGE sql
AS 'SELECT choices[1 + id % (cardinality(choices) + 1)]';

CREATE PROCEDURE create_all_types(row_count int) LANGUAGE sql AS $$
    CREATE TABLE all_types WITH (autovacuum_enabled = off) AS
    SELECT id, id % 10 AS k,
           cycle(id, '{t, f}'::bool[]) AS boolean,
           cycle(id, '{a, "", \\377}'::"char"[]) AS one_byte,
           cycle(id, '{-32768, 32767, 0}'::int2[]) AS int2,
           cycle(id, '{-2147483648, 2147483647, 0, -1}'::int4[]) AS int4,
           cycle(id, '{-9223372036854775808, 9223372036854775807, 0}'::int8[]) AS int8,
           5000000000 + id AS narrow_int8, 7 AS constant, NULL::int AS absent,
           cycle(id, '{0, 4294967295, 2147483648}'::oid[]) AS oid,
           cycle(id, '{0, -0, NaN, Infinity, -Infinity, 1e-45, 0.1}'::float4[]) AS float4,
           cycle(id, '{0, -0, NaN, Infinity, -Infinity, 5e-324, 0.1}'::float8[] || -'NaN'::float8) AS float8,
           cycle(id, '{0, 0.00, 1, 1.0, 1.500, -0.001, 10000, 1e4, 0.00010, 123456789.12}'::numeric[]) AS mixed_scale,
           cycle(id, '{NaN, Infinity, -Infinity, 1e60, 1e-70, 9223372036854775808, 2.5}'::numeric[]) AS odd_numeric,
           (id * 1.25 - 100)::numeric(12, 2) AS fixed_scale, (id * 100)::numeric(8, -2) AS negative_scale,
           (id * 1e20 + 0.5)::numeric(38, 10) AS wide_numeric, (id / 4.0)::price AS domain,
           cycle(id, '{-1.5, 92233720368547758.07}'::numeric[])::money AS money,
           cycle(id, '{2024-02-29, infinity, -infinity, 4713-01-01 BC}'::date[]) AS date,
           cycle(id, '{00:00, 24:00, 12:34:56.789012}'::time[]) AS time,
           cycle(id, '{12:00+01, 11:00+00}'::timetz[]) AS timetz,
           cycle(id, '{2024-02-29 01:02:03.456789, infinity, -infinity}'::timestamp[]) AS timestamp,
           timestamptz '2024-01-01 00:00+00' + id * interval '1 hour' AS timestamptz,
           cycle(id, '{1 day, 24 hours, 1 month, 30 days, -1 microsecond}'::interval[]) AS interval,
           cycle(id, '{"", a, "a ", é, 日本語, AIR, RAIL}'::text[]) AS repetitive,
           md5(id::text) || repeat('x', id % 130) AS distinctive,
           cycle(id, '{a, "a  ", ""}'::bpchar[]) AS unpadded, cycle(id, '{a, bb}'::char(5)[]) AS padded,
           cycle(id, '{a, "a "}'::varchar(5)[]) AS varchar, cycle(id, '{one, ""}'::name[]) AS name,
           cycle(id, ARRAY['', '\x00', '\x00ff00']::bytea[]) AS bytea, md5(nullif(id % 50, 0)::text)::uuid AS uuid,
           cycle(id, ARRAY['{"a":  1.0}', '[]']::json[]) AS json,
           cycle(id, ARRAY['{"a": 1.0}', '{"a": 1.00}', 'null']::jsonb[]) AS jsonb,
           CASE WHEN id % 3 > 0 THEN array_fill(id::float8, ARRAY[id % 20], ARRAY[-1]) END AS numbers,
           ARRAY[id::text, NULL] AS words,
           cycle(id, '{10.0.0.1/8, ::1}'::inet[]) AS inet, cycle(id, '{08:00:2b:01:02:03}'::macaddr[]) AS macaddr,
           cycle(id, '{101, ""}'::varbit[]) AS varbit, point(id, 0.5) AS point, format('(%s,1)', id)::tid AS tid,
           int4range(1, id) AS range, to_tsvector('simple', 'row ' || id) AS tsvector,
           cycle(id, enum_range(NULL::mood)) AS enum, ROW(id, nullif(id % 2, 0))::pair AS composite
    FROM generate_series(1, row_count) id
$$;

CREATE FUNCTION as_stored(column_name name) RETURNS text LANGUAGE sql
RETURN format('%I, pg_column_size(%1$I), pg_column_compression(%1$I), record_send(ROW(%1$I))', column_name);

CREATE FUNCTION columns_of(rel regclass) RETURNS SETOF name LANGUAGE sql
AS 'SELECT attname FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped ORDER BY attnum';
\set ECHO all
