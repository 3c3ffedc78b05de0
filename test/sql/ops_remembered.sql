-- An immutable clause on a column of few values is evaluated once for each value, and looked up on the device.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE visits WITH (autovacuum_enabled = off) AS
SELECT id, ('{Chile, Japan, Kenya, Norway, Peru, 12, NULL}'::text[])[id % 7 + 1] AS country, id::text AS unique_text
FROM generate_series(1, 20000) id;
ANALYZE visits;
CREATE FUNCTION is_short(name text) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN coalesce(length(name), 0) < 5; END';
CREATE FUNCTION is_short_now(name text) RETURNS boolean VOLATILE LANGUAGE plpgsql AS 'BEGIN RETURN length(name) < 5; END';

SELECT check_filters('visits', $$
    initcap(country) < 'M'
    reverse(country) LIKE 'a%'
    country ~ '(.).*\1' IS NOT TRUE
    is_short(country)
$$, 'mostly decided');

-- A value is evaluated only when a row brings it, so one that the other clauses discard raises nothing.
SELECT check_filters('visits', $$
    id % 7 = 5 AND to_hex(country::int) = 'c'
    to_hex(country::int) = 'c'
$$, 'offloaded');

-- Neither a volatile function, nor many values, nor two columns can be remembered.
SELECT check_filters('visits', $$
    id > 100 AND is_short_now(country)
    id > 100 AND reverse(unique_text) < '8'
    id > 100 AND reverse(country || id) < '8'
$$, 'split');

-- Far more values than the statistics promised.
UPDATE visits SET country = unique_text WHERE id % 2 = 0;
SELECT check_filter('visits', $$initcap(country) < 'M'$$, 'offloaded');
