-- Integer and float arithmetic gives stock's value to the last bit, and stock's error on exactly stock's rows.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/check_values.sql

CREATE TABLE integer_edges (i2 int2, i4 int4, i8 int8);
INSERT INTO integer_edges VALUES
    (NULL, NULL, NULL), (0, 0, 0), (1, 1, 1), (-1, -1, -1), (7, -7, 3), (182, 46341, 3037000500),
    (-128, 65536, -4294967296), (256, -32768, 2147483648),
    (32767, 2147483647, 9223372036854775807), (-32768, -2147483648, -9223372036854775808);
CREATE TABLE integers AS
SELECT row_number() OVER ()::int AS id, l.*, r.i2 AS ri2, r.i4 AS ri4, r.i8 AS ri8
FROM integer_edges l, integer_edges r;

SELECT string_agg(format('%s %s r%s', l, op, r), E'\n' ORDER BY op COLLATE "C", l, r) AS expressions
FROM unnest('{i2,i4,i8}'::text[]) l, unnest('{i2,i4,i8}'::text[]) r, unnest('{+,-,*,/,%}'::text[]) op \gset
CALL check_values('integers', :'expressions');
CALL check_values('integers', $$
    -i2
    -i4
    -i8
    i4 / 7
    i4 % -1
    i8 / -1
    i8 % 10
    (i4 + ri4) - ri4
    (i2 * 3 + ri4) / 2 - i8 % 5
$$);

-- Overflow and underflow are errors, but an infinite operand is not.
CREATE TABLE float_edges (f4 float4, f8 float8);
INSERT INTO float_edges VALUES
    (NULL, NULL), (0, '-0'), (1, -1), (0.1, 0.1), (-3, 3), ('1e-45', '5e-324'), ('3.4028235e38', '1.7976931348623157e308'),
    ('-3e38', '-1e308'), ('Infinity', '-Infinity'), ('NaN', 'NaN');
CREATE TABLE floats AS
SELECT row_number() OVER ()::int AS id, l.*, r.f4 AS rf4, r.f8 AS rf8 FROM float_edges l, float_edges r;
SELECT string_agg(format('%s %s r%s', l, op, r), E'\n' ORDER BY op COLLATE "C", l, r) AS expressions
FROM unnest('{f4,f8}'::text[]) l, unnest('{f4,f8}'::text[]) r, unnest('{+,-,*,/}'::text[]) op \gset
CALL check_values('floats', :'expressions', 'offloaded');

-- Ordinary floats are decided, and rounded after each operation: never fused, never in a wider type.
CREATE TABLE fractions AS
SELECT id, (id / 7.0)::float4 AS f4, (1.0 / (id + 2))::float4 AS rf4,
       (id / 7.0)::float8 AS f8, (1.0 / (id + 2))::float8 AS rf8
FROM generate_series(1, 100) id;
CALL check_values('fractions', $$
    -f4
    -f8
    f4 * rf4 - f4
    f8 * rf8 - f8
    f4 / rf4 + rf4
    f8 / rf8 + rf8
    f4 * rf8 + id
    f8 / 3
$$);

-- The error is that of the first row to raise one, whichever chunk the device finishes first.
CREATE TABLE two_errors AS
SELECT id, CASE id WHEN 2000 THEN 2147483647 ELSE 1 END AS big FROM generate_series(1, 5000) id;
SELECT check_filters('two_errors', $$
    (big + 1) / (id - 1999) > 0
    (big + 1) / (id - 2001) > 0
    (big + 1) / (id - 4999) > 0
    (big + 1) / (id - 1) > 0
$$);
