-- The query inside INSERT, CREATE TABLE AS, COPY and REFRESH MATERIALIZED VIEW runs whole.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/sales.sql
\i :srcdir/sql/include/whole.sql

CREATE TABLE totals (
    n serial, dropped int, store int UNIQUE, total numeric, twice numeric GENERATED ALWAYS AS (2 * total) STORED,
    label text DEFAULT 'new');
ALTER TABLE totals DROP dropped;
CREATE FUNCTION report() RETURNS trigger LANGUAGE plpgsql SET pg_gpu.enabled = off AS $$
BEGIN
    RAISE INFO '% % with % rows', TG_WHEN, TG_LEVEL, (SELECT count(*) FROM totals);
    RETURN NULL;
END $$;
CREATE TRIGGER first BEFORE INSERT ON totals EXECUTE FUNCTION report();
CREATE TRIGGER last AFTER INSERT ON totals REFERENCING NEW TABLE AS added EXECUTE FUNCTION report();
\set tally 'SELECT counted(:''mark'', ''queries'') AS whole, counted(:''mark'', ''query_fallbacks'') AS fallbacks, counters() AS mark \\gset \\echo :whole whole, :fallbacks fallbacks'
SELECT counters() AS mark \gset

INSERT INTO totals (store, total) SELECT store, sum(price) FROM sales WHERE store < 4 GROUP BY 1 ORDER BY 1 RETURNING *;
:tally
INSERT INTO totals (store, total) SELECT store, count(*) FROM sales WHERE store IN (3, 4) GROUP BY 1 ORDER BY 1
ON CONFLICT (store) DO UPDATE SET total = excluded.total + totals.total, label = 'changed' RETURNING *;
:tally
-- It does not see its own rows.
WITH most AS (SELECT max(store) AS top FROM totals)
INSERT INTO totals (store, total) SELECT store + top, total FROM totals, most ORDER BY store RETURNING *;
:tally
-- After a fallback, each trigger and default still runs once.
INSERT INTO totals (store, total) SELECT 20 + store, sum(price * 1e20 * 1e20) / 1e40 FROM sales WHERE store < 3 GROUP BY store ORDER BY 1 RETURNING *;
:tally
INSERT INTO totals (store, total) SELECT 30 + store, sum(1 / quantity) FROM sales GROUP BY store;
-- A trigger could change the time zone.
SELECT reason FROM gpu_explain('INSERT INTO totals (total) SELECT count(*) FROM sales GROUP BY sold_at::date') WHERE clause = '(whole query)';
SELECT reason FROM gpu_explain('INSERT INTO totals (total) SELECT count(*) FROM sales GROUP BY random()') WHERE clause = '(whole query)';
SELECT counters() AS mark \gset

CREATE TABLE daily AS SELECT sold_at::date AS day, count(*) FROM sales GROUP BY 1;
INSERT INTO daily SELECT sold_at::date, count(*) FROM sales GROUP BY 1;
CREATE MATERIALIZED VIEW days AS SELECT sum(count) FROM daily;
REFRESH MATERIALIZED VIEW days;
COPY (SELECT sum, count(*) FROM days, daily GROUP BY 1) TO STDOUT;
:tally
