-- Scattered writes do not make the cache decay: dead pages and tiny segments are consolidated by later scans.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql

CALL create_pages('items', 200);
SELECT load('items');
SELECT sum(bytes) AS fresh_bytes FROM pg_stat_gpu_cache WHERE relation = 'items'::regclass \gset
CREATE TABLE history (pages text, segments bigint, bytes bigint);

-- Changes scattered pages, with a scan after each change.
DO $$
DECLARE
    pages text;
BEGIN
    FOR step IN 1..120 LOOP
        UPDATE items SET k = k + 1 WHERE on_host(id) = step * 37 % 200 * 22 + 1;
        COMMIT;
        pages := trace('SELECT * FROM items WHERE k <> 3');
        INSERT INTO history SELECT pages, sum(segments), sum(bytes) FROM pg_stat_gpu_cache WHERE relation = 'items'::regclass;
        COMMIT;
    END LOOP;
END $$;

SELECT pages FROM history WHERE pages !~ '^(resident \d+, )?changed (\d+), kept \2$';
SELECT count(*) FILTER (WHERE pages = 'resident 199, changed 1, kept 1') > 90 AS mostly_one_page,
       max(segments) < 50 AS few_segments, max(bytes) < 10 * :fresh_bytes AS little_waste
FROM history;

-- A segment of which much is dead is replaced as a whole.
SELECT gpu_cache_drop('items');
SELECT load('items');
DELETE FROM items WHERE id <= 120 * 22;
SELECT trace('SELECT * FROM items WHERE k <> 3') ~ '^(resident \d+, )?changed (\d+), kept \2$';
SELECT sum(bytes) < :fresh_bytes AS shrank, sum(pages_resident) FROM pg_stat_gpu_cache WHERE relation = 'items'::regclass;
