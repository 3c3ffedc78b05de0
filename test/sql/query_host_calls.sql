-- What the device cannot compute costs a whole query only a call on the host for each distinct input.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/sales.sql
\i :srcdir/sql/include/products.sql
\i :srcdir/sql/include/whole.sql

CREATE FUNCTION tier(n int) RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RETURN coalesce('t' || n % 3, 'none'); END $$;
CREATE FUNCTION store_name(n int) RETURNS text STABLE LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT name FROM stores WHERE id = n); END $$;
CREATE FUNCTION inverse(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RETURN 1000 / n; END $$;

SELECT check_whole($$
    SELECT tier(store), count(*) FROM sales GROUP BY 1 ORDER BY 1
    SELECT store_name(store), sum(price) FROM sales WHERE tier(product) = 't1' AND is_gift GROUP BY 1
    SELECT initcap(channel), max(regexp_replace(channel || quantity, '[0-4]+$', '#')), sum(ln(quantity + 1.0)) FROM sales GROUP BY 1
    SELECT id FROM sales ORDER BY reverse(channel) DESC, tier(quantity), id LIMIT 20
    SELECT count(*) FROM sales s JOIN products p ON tier(store) = tier(family) AND p.id = product
    SELECT count(*) FROM sales s JOIN products p ON p.id = product AND tier(store + family) = 't0'
    SELECT count(p.id) FROM sales s LEFT JOIN products p ON p.id = product AND tier(store) = 't1' AND tier(family) <> tier(quantity)
    SELECT tier(p.id), count(*) FROM sales s LEFT JOIN (SELECT * FROM products WHERE tier(id) = 't1') p ON p.id = product GROUP BY 1
    SELECT count(*) FROM sales WHERE id < 9 OR tier(store) IN (SELECT tier(id) FROM stores WHERE id < 9)
    SELECT id, (SELECT count(*) FROM sales WHERE tier(store) = tier(s.id)) FROM stores s
    SELECT id, lag(tier(store)) OVER (PARTITION BY tier(product) ORDER BY id) FROM sales
    SELECT tier(store) FROM sales UNION SELECT reverse(name) FROM stores
    SELECT CASE tier(store) WHEN 't1' THEN 1 WHEN tier(quantity) THEN 2 END, count(*) FROM sales GROUP BY 1
    SELECT (ROW(store, flag), 1)::text, ARRAY[store, 1] || 2, count(*) FROM sales GROUP BY 1, 2
    SELECT to_char(sold_at, 'DDth "of" TMMonth'), to_char(discount, '0.000'), count(*) FROM sales GROUP BY 1, 2
$$);

-- An error counts only if PostgreSQL's plan meets it.
SELECT check_whole($$
    SELECT sum(CASE WHEN quantity > 0 THEN inverse(quantity) END), sum(inverse(quantity)) FILTER (WHERE quantity > 0) FROM sales
    SELECT count(*) FROM sales WHERE quantity = 0 OR inverse(quantity) > 50
    SELECT sum(inverse(quantity)) FROM sales WHERE quantity > 0
$$);
SELECT check_whole('SELECT sum(inverse(quantity)) FROM sales', 'raises');
SELECT check_whole('SELECT sum(inverse(quantity * 0 * id) + inverse(0 - id % 1)) FROM sales', 'raises');

-- It is called once for each input that it would have met, and for no other.
CREATE FUNCTION noted(n int) RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN RAISE INFO 'called for %', n; RETURN n; END $$;
SELECT sum(CASE WHEN store < 3 THEN 0 WHEN store < 5 THEN noted(store) ELSE coalesce(store, noted(coalesce(store, -1))) END) FROM sales;
EXPLAIN (COSTS OFF) SELECT sum(CASE WHEN is_gift THEN inverse(quantity + 1) END) FROM sales;

-- It sees no row that a policy hides.
CREATE ROLE regress_caller;
GRANT SELECT ON sales, products TO regress_caller;
ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sales USING (tier(store) = 't2' AND product IN (SELECT id FROM products));
SET ROLE regress_caller;
SELECT count(*) FROM sales WHERE noted(store) > 0;
RESET ROLE;
ALTER TABLE sales DISABLE ROW LEVEL SECURITY;
DROP OWNED BY regress_caller;
DROP ROLE regress_caller;

SELECT check_whole($$
    SELECT on_host(store), count(*) FROM sales GROUP BY 1
$$, 'stock');

-- A time zone in a column.
CREATE TABLE zones AS
SELECT id::int, zone, (id - 3) * interval '90 minutes' AS shift
FROM unnest('{UTC, europe/paris, America/Sao_Paulo, EST, +05:30, NULL}'::text[]) WITH ORDINALITY z (zone, id);
SELECT check_whole($$
    SELECT s.id, sold_at AT TIME ZONE zone, sold_on::timestamp AT TIME ZONE zone FROM sales s JOIN zones z ON z.id = store ORDER BY 2, 3, 1
    SELECT date_trunc('day', sold_at, zone), max(sold_at AT TIME ZONE shift) FROM sales JOIN zones z ON z.id = store GROUP BY 1
$$);
SELECT check_whole($$SELECT max(sold_at AT TIME ZONE channel) FROM sales$$, 'raises');

-- Values that the device leaves undecided.
CREATE TABLE notes (id int, body text, digits text, amount numeric) PARTITION BY RANGE (id);
CREATE TABLE notes_1 PARTITION OF notes FOR VALUES FROM (0) TO (1000);
CREATE TABLE notes_2 (amount numeric, digits text, body text, id int);
ALTER TABLE notes_2 ALTER body SET STORAGE EXTERNAL;
ALTER TABLE notes ATTACH PARTITION notes_2 FOR VALUES FROM (1000) TO (9000);
INSERT INTO notes
SELECT id, repeat(chr(97 + id % 5), CASE WHEN id % 101 = 0 THEN 9000 + id % 2 ELSE id % 3 END),
       CASE WHEN id % 70 = 0 THEN '1e2' ELSE (id % 9)::text END, CASE WHEN id % 333 = 0 THEN 1e30 ELSE id END
FROM generate_series(1, 3000) id;
DELETE FROM notes WHERE id % 404 = 0;
ANALYZE notes;
SELECT check_whole($$
    SELECT length(body), count(*), max(body) FROM notes GROUP BY 1
    SELECT id, body FROM notes JOIN products USING (id) WHERE body LIKE '%bb%'
    SELECT body, count(*) FROM notes WHERE id > 500 GROUP BY 1
    SELECT tier(length(body)), sum(digits::numeric), count(*) FILTER (WHERE amount * amount > 5) FROM notes GROUP BY 1
$$);
SELECT check_whole($$
    SELECT sum(amount * amount) FROM notes
    SELECT id, pg_column_size(body) FROM notes JOIN products USING (id)
$$, 'fallback');

-- Long strings find room among short ones, but not when only the first row of each group is computed again.
CREATE TABLE mixed (id int, s text);
ALTER TABLE mixed ALTER s SET STORAGE PLAIN;
INSERT INTO mixed SELECT id, repeat('a', CASE WHEN id % 8 = 0 THEN 3000 + id ELSE 1 END) FROM generate_series(1, 1000) id;
ANALYZE mixed;
SET pg_gpu.force = on;
SELECT count(*) FROM mixed GROUP BY length(s || 'x') ORDER BY 1 LIMIT 2;
SELECT count(*) FROM mixed GROUP BY length(s || 'x')::int2 ORDER BY 1 LIMIT 2;
SELECT DISTINCT rank() OVER (ORDER BY count(*)) FROM mixed GROUP BY length(s || 'x')::int2 ORDER BY 1;
SELECT min(length(initcap(s || 'x'))), count(DISTINCT length(initcap(s || 'x'))) FROM mixed;
