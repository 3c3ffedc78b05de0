-- A tree of partitions or children is cached as one table, and follows pruning, ATTACH and DETACH.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql

CALL create_pages('low', 10);
CALL create_pages('loose', 10);
UPDATE loose SET id = id + 2000;
CREATE TABLE parted (id int, k int) PARTITION BY RANGE (id);
CREATE TABLE middle PARTITION OF parted FOR VALUES FROM (1000) TO (2000) PARTITION BY LIST (k);
CREATE TABLE reordered (gone text, k int, id int) WITH (fillfactor = 10, autovacuum_enabled = off);
ALTER TABLE reordered DROP gone;
ALTER TABLE middle ATTACH PARTITION reordered DEFAULT;
ALTER TABLE parted ATTACH PARTITION low FOR VALUES FROM (0) TO (1000);
INSERT INTO parted SELECT id + 1000, k FROM low;
ANALYZE parted;
\set members 'SELECT name, cached(name::regclass) FROM unnest(''{low, reordered, loose}''::text[]) name;'
\set scan 'SELECT trace(''SELECT * FROM parted WHERE k <> 3'');'

SELECT load('parted', '{k}');
:members
SELECT gpu_cache_drop('middle');
:members
SELECT gpu_cache_drop('parted');
:members

-- The tree gives more than a handful of rows, though no partition does.
SELECT trace('SELECT id FROM parted WHERE k < 3');
SELECT trace('SELECT id FROM parted WHERE k < 3');
SELECT trace('SELECT tableoid, * FROM parted WHERE k <> 3');

-- A pruned partition is neither filled nor scanned.
SELECT gpu_cache_drop('parted');
SELECT trace('SELECT * FROM parted WHERE k <> 3 AND id < (SELECT 500)');
:members
:scan
SELECT trace('SELECT * FROM parted WHERE k <> 3 AND id > (SELECT 1000)');
SET plan_cache_mode = force_generic_plan;
PREPARE pruned(int) AS SELECT * FROM parted WHERE id = $1;
EXECUTE pruned(5);
EXECUTE pruned(1006);
SELECT figure('EXECUTE pruned(5)', 'Pages Resident') + figure('EXECUTE pruned(5)', 'Pages Skipped');
SELECT check_resident($$
    SELECT * FROM (VALUES (7), (1008), (5000), (9)) v (n), LATERAL (SELECT * FROM parted WHERE id = n OFFSET 0) p
$$);
SELECT check_resident('SELECT * FROM parted WHERE k <> 3 LIMIT 3');

-- A row moves between partitions.
UPDATE parted SET id = 1999 WHERE id = 1;
:scan

-- What a table has cached goes with it, in and out of the tree.
SELECT load('loose');
ALTER TABLE parted ATTACH PARTITION loose FOR VALUES FROM (2000) TO (3000);
:scan
ALTER TABLE parted DETACH PARTITION low;
:scan
SELECT gpu_cache_drop('parted');
:members
DELETE FROM low WHERE id = 2;
ALTER TABLE parted ATTACH PARTITION low FOR VALUES FROM (0) TO (1000);
:scan
ALTER TABLE parted DETACH PARTITION loose CONCURRENTLY;
:scan

-- Excluding a partitioned table excludes what is below it.
SET pg_gpu.cache_exclude = middle;
:scan
SELECT load('parted');
SET pg_gpu.cache_exclude = parted;
SELECT trace('SELECT * FROM reordered WHERE k <> 3');
RESET pg_gpu.cache_exclude;

CALL create_pages('parent', 5);
CALL create_pages('child', 7);
ALTER TABLE child INHERIT parent, ADD own int DEFAULT 1;
SELECT load('parent');
SELECT trace('SELECT * FROM parent WHERE k <> 3');
SELECT trace('SELECT * FROM ONLY parent WHERE k <> 3');
SELECT gpu_cache_drop('parent');
SELECT cached('parent'), cached('child');

-- Scans that a LIMIT cuts short do not fill the queue with the partitions that they started early.
CREATE TABLE sliced (id int, k int) PARTITION BY HASH (id);
DO $$ BEGIN
    FOR i IN 0..9 LOOP
        EXECUTE format('CREATE TABLE slice_%s PARTITION OF sliced FOR VALUES WITH (MODULUS 10, REMAINDER %1$s)', i);
    END LOOP;
END $$;
INSERT INTO sliced SELECT id, id % 10 FROM generate_series(1, 5000) id;
ANALYZE sliced;
SELECT load('sliced') > 0;
CREATE FUNCTION queue_bytes_after(scans int) RETURNS bigint LANGUAGE sql AS $$
    SELECT value::bigint FROM attempt(format('SELECT 0 * (%s) + (SELECT max(queue_bytes) FROM pg_stat_gpu)',
                                             repeat('(SELECT id FROM sliced WHERE id > 0 LIMIT 1) + ', scans) || '0'),
                                      '{"pg_gpu.enabled": "on"}')
$$;
SELECT queue_bytes_after(1) > 0, queue_bytes_after(100) <= 5 * queue_bytes_after(1);
