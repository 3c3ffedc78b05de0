-- Comparisons of numbers and booleans: every operator, across every pair of widths, at the edges of each type.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE edges (i2 int2, i4 int4, i8 int8, f4 float4, f8 float8, n numeric, b bool);
INSERT INTO edges VALUES
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL),
    (0, 0, 0, 0, '-0', 0.00, false),
    (1, 1, 1, 1, 1, 1.000, true),
    (-1, -1, -1, -1, -1, -1, false),
    (32767, 32767, 32767, 32767, 32767, 32767, true),
    (-32768, 32768, 65535, 0.1, 0.1, 0.1, true),
    (255, 16777217, 16777217, 16777216, 16777217, 16777216.5, NULL),
    (256, 2147483647, 2147483648, 2147483648, 2147483647, 2147483647, false),
    (-256, -2147483648, 4294967297, '1e-45', '5e-324', -2147483648.01, true),
    (2, 65537, 9007199254740993, 'Infinity', 9007199254740992, 9007199254740993, false),
    (3, -32769, 9223372036854775807, 'NaN', 'NaN', 9223372036854775808, true),
    (4, -65536, -9223372036854775808, '-Infinity', 'Infinity', -9223372036854775808, false);
CREATE TABLE pairs AS
SELECT l.*, r.i2 AS ri2, r.i4 AS ri4, r.i8 AS ri8, r.f4 AS rf4, r.f8 AS rf8, r.n AS rn, r.b AS rb
FROM edges l, edges r;

-- Column with column.
SELECT summary(check_filter('pairs', format('%s %s r%s', l, op, r)))
FROM unnest('{i2,i4,i8,f4,f8}'::text[]) l, unnest('{i2,i4,i8,f4,f8}'::text[]) r, comparisons() op;
SELECT summary(check_filter('pairs', format(form, op)))
FROM unnest('{n %s rn, n %s ri2, i4 %s rn, n %s ri8, b %s rb}'::text[]) form, comparisons() op;
SELECT summary(check_filter('pairs', format(form, op), 'offloaded'))
FROM unnest('{n %s rf4, f8 %s rn}'::text[]) form, comparisons() op;

-- Column with constant, on either side; many of the constants are outside the column's range.
SELECT summary(check_filter('edges', format(form, col, op, constant)))
FROM (VALUES ('i2', '32768'), ('i2', '-32768'), ('i2', '65537::int8'), ('i4', '2147483648'),
             ('i4', '1::int2'), ('i4', '0.5'), ('i8', '9223372036854775807'), ('i8', '-1'),
             ('i8', '9007199254740992::float8'), ('i8', '9223372036854775807.5'), ('f4', '0.1'),
             ('f4', '0.1::float4'), ('f4', '''NaN'''), ('f8', '0'), ('f8', '''NaN'''),
             ('f8', '''-Infinity'''), ('n', '0.10'), ('n', '1')) v (col, constant),
     unnest(ARRAY['%1$s %2$s %3$s', '%3$s %2$s %1$s']) form, comparisons() op;

SELECT check_filters('pairs', $$
    b
    NOT b
    b = (i4 > ri4)
    (i2 < ri8) <> (f4 < rf8)
$$);
