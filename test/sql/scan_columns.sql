-- Finding a column in a heap tuple: alignment, nulls, dropped and added columns, and what a scan may return.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

-- Each filtered column lies behind values of other widths and alignments, any of which may be null.
CREATE TABLE mixed AS
SELECT CASE WHEN id % 2 = 0 THEN id % 3 = 0 END AS b,
       CASE WHEN id % 3 > 0 THEN id::int8 END AS i8,
       CASE WHEN id % 5 > 0 THEN repeat('x', id % 140) END AS t,
       CASE WHEN id % 7 > 0 THEN id::int2 END AS i2,
       CASE WHEN id % 4 > 0 THEN ARRAY[id]::float8[] END AS array8,
       CASE WHEN id % 6 > 0 THEN '08:00:2b:01:02:03'::macaddr END AS six_bytes,
       CASE WHEN id % 8 > 0 THEN id * 0.5 END AS n,
       'x'::"char" AS one_byte,
       CASE WHEN id % 9 > 0 THEN md5(id::text)::uuid END AS sixteen_bytes,
       id::float4 AS f4, 'name'::name AS fixed, timetz '12:00+01' AS twelve_bytes,
       CASE WHEN id % 11 > 0 THEN id::float8 END AS f8, id
FROM generate_series(1, 600) id;
SELECT check_filters('mixed', $$
    b
    i8 > 300
    t LIKE '%xxxxxxxxxx'
    i2 > 300
    n > 150
    f4 > 300
    f8 > 300
    id > 300
    i8 + i2 + n + f4 + f8 > id * 4.4 AND t <> ''
$$);

SELECT check_queries($$
    SELECT FROM mixed WHERE id > 590
    SELECT id + 1, upper(t), id FROM mixed WHERE f8 > 590
    SELECT mixed FROM mixed WHERE id > 590
    SELECT ctid, xmin, xmax, cmin, tableoid FROM mixed WHERE id > 590
    SELECT generate_series(1, id % 3) FROM mixed WHERE id > 590
$$);
SELECT check_filters('mixed', $$
    id > 300 AND ctid::text LIKE '%,1)'
    id > 300 AND tableoid = 'mixed'::regclass
$$, 'offloaded');

-- Old tuples keep dropped columns and lack added ones.
CREATE TABLE altered AS SELECT repeat('x', id % 9) AS gone, id::int8 AS gone_too, id FROM generate_series(1, 600) id;
SELECT check_filter('altered', 'id > 300');
ALTER TABLE altered DROP gone, DROP gone_too, ADD absent int, ADD k int DEFAULT 7, ADD t text DEFAULT 'old',
    ADD n numeric DEFAULT 1.50, ADD f float8 DEFAULT 0.5, ADD b bool DEFAULT true, ADD wide numeric DEFAULT 1e60;
ALTER TABLE altered ALTER k SET DEFAULT 8, ALTER t DROP DEFAULT;
INSERT INTO altered (id) SELECT generate_series(601, 700);
INSERT INTO altered VALUES (701, 1, NULL, 'new', NULL, NULL, NULL, 1);
SELECT check_filters('altered', $$
    id > 300
    absent IS NULL
    k = 7
    k IS NULL
    t = 'old'
    t LIKE '_ew'
    n = 1.5 AND f < 1 AND b
$$);
SELECT check_filter('altered', 'wide > 1', 'offloaded');
ALTER TABLE altered ALTER k TYPE numeric USING k + 0.5;
SELECT check_filter('altered', 'k = 7.5');

-- A column number that was rolled back is used again, with another type.
BEGIN;
ALTER TABLE altered ADD again int DEFAULT 1;
SELECT check_filter('altered', 'again = 1');
ROLLBACK;
ALTER TABLE altered ADD again text DEFAULT 'two';
SELECT check_filter('altered', $$again = 'two'$$);

-- The widest table has a null bitmap of 200 bytes.
SELECT format('CREATE TABLE widest AS SELECT %s FROM generate_series(1, 20) id',
              string_agg(format('nullif((id + %s) %% 5, 0)::int2 AS c%1$s', i), ', ')) AS create_widest
FROM generate_series(1, 1600) i \gset
:create_widest;
SELECT check_query('SELECT c1, c1599 FROM widest WHERE c1600 > 2 OR c801 IS NULL');
SELECT check_query(format('SELECT c1 FROM widest WHERE %s', string_agg(format('c%s > 1', i * 5), ' AND ')), 'offloaded')
FROM generate_series(1, 100) i;

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE derived (id positive, twice int GENERATED ALWAYS AS (id * 2) STORED);
INSERT INTO derived SELECT generate_series(1, 100);
SELECT check_filter('derived', 'twice > 100');
SELECT check_filters('derived', $$
    id > 50
    (twice - 50)::positive > 0
$$, 'anywhere');
