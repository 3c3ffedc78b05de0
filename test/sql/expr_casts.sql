-- Casts among numbers: rounding, range errors and special values.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/check_values.sql

CREATE TABLE ordinary AS
SELECT id, (id - 30)::int2 AS i2, (id - 30) * 1000 AS i4, (id - 30)::int8 * 999 AS i8,
       ((id - 30) / 4.0)::float4 AS f4, ((id - 30) / 4.0)::float8 AS f8, (id - 30) * 0.25 AS n
FROM generate_series(1, 60) id;

-- Floats round halves to even, numerics away from zero.
SELECT string_agg(format('%s::%s', col, type), E'\n' ORDER BY col, type) AS casts
FROM (VALUES ('i2', 'int2'), ('i4', 'int4'), ('i8', 'int8'), ('f4', 'float4'), ('f8', 'float8'), ('n', 'numeric')) c (col, own),
     unnest('{int2,int4,int8,float4,float8,numeric}'::text[]) type
WHERE type <> own AND (col, type) NOT IN (('f4', 'numeric'), ('f8', 'numeric')) \gset
CALL check_values('ordinary', :'casts');
CALL check_values('ordinary', $$
    f4::numeric
    f8::numeric
    n::numeric(5, 1)
    n::numeric(2, 0)
    i4::numeric(7, 2)
$$);

CREATE TABLE edges (id serial, i2 int2, i4 int4, i8 int8, f4 float4, f8 float8, n numeric);
INSERT INTO edges (i2, i4, i8, f4, f8, n) VALUES
    (NULL, NULL, NULL, NULL, NULL, NULL),
    (32767, 32767, 32767, 32767.4, 32767.5, 32767.49),
    (-32768, 32768, 32768, 32767.5, -32768.5, 32767.5),
    (0, -32768, -32769, -32768.5, -32768.51, -32768.5),
    (1, -32769, 2147483647, 2147483520, 2147483647.49, 2147483647.49),
    (2, 2147483647, 2147483648, 2147483648, 2147483647.5, 2147483647.5),
    (3, -2147483648, -2147483649, -2147483648, -2147483648.5, -2147483648.5),
    (4, 16777217, 9223372036854775807, 9223372036854775808, 9223372036854775808, 9223372036854775807.49),
    (5, 16777219, -9223372036854775808, -9223372036854775808, -9223372036854775808, 9223372036854775807.5),
    (6, 1, 9007199791611905, 0.1, 0.1, -9223372036854775808.49),
    (7, 2, 9007199254740993, 1234567.9, 0.30000000000000004, 9007199254740993.0000001),
    (8, 3, 1, '1e-45', '1e-46', 16777217.000000001),
    (9, 4, 2, '3.4e38', '3.5e38', 1e39),
    (10, 5, 3, '-0', '1e-40', 1e-50),
    (11, 6, 4, 999.995, 123456789012345678, 999.995),
    (12, 7, 5, 'NaN', 'NaN', 'NaN'),
    (13, 8, 6, 'Infinity', '-Infinity', 'Infinity'),
    (14, 9, 7, 0.5, '1e308', 1e309);
CALL check_values('edges', :'casts', 'offloaded');
CALL check_values('edges', $$
    f4::numeric
    f8::numeric
    n::numeric(5, 2)
    n::numeric(6, -2)
    i8::numeric(10, 0)
$$, 'offloaded');
