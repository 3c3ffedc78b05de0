-- UPDATE, DELETE, MERGE and row locks find their rows through GpuScan, and never see their own changes.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE stock AS SELECT id, id % 10 AS bin, id % 100 AS level FROM generate_series(1, 3000) id;
CREATE TABLE parted (LIKE stock) PARTITION BY RANGE (level);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (50);
CREATE TABLE parted_high PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE stock;

SELECT check_queries($$
    UPDATE stock SET level = level + 1 WHERE bin = 3 RETURNING *
    UPDATE stock SET level = level + 1 WHERE level > 0 RETURNING *
    UPDATE parted SET level = level + 50 WHERE bin = 3 RETURNING tableoid::regclass, *
    DELETE FROM stock WHERE bin = 3 RETURNING ctid, *
    DELETE FROM parted WHERE bin = 3 RETURNING *
    INSERT INTO stock SELECT * FROM stock WHERE bin < 8 RETURNING *
    SELECT * FROM stock WHERE bin = 3 FOR UPDATE
    SELECT * FROM parted WHERE bin = 3 FOR KEY SHARE
    SELECT * FROM stock WHERE bin = 3 LIMIT 5 FOR UPDATE SKIP LOCKED
$$);
SELECT check_queries($$
    UPDATE stock SET level = 0 WHERE bin = 3 AND on_host(id) < 100 RETURNING *
    UPDATE stock SET level = 0 WHERE id * 1e36 * 1000 > 2e42 RETURNING *
    DELETE FROM stock WHERE 1 / (id - 2000) = 0 RETURNING *
$$, 'offloaded');

-- What was written is what was meant.
SELECT counters() AS mark \gset
UPDATE stock s SET level = -p.level FROM parted p WHERE p.id = s.id AND p.bin = 1 AND s.id < 1000;
DELETE FROM stock WHERE bin = 2 AND id > 1000;
MERGE INTO stock s USING (SELECT * FROM parted WHERE bin = 2) p ON s.id = p.id
WHEN MATCHED THEN UPDATE SET level = 1000 WHEN NOT MATCHED THEN INSERT VALUES (p.id, 2, 2000);
SELECT offloaded_since(:'mark');
SELECT bin, count(*), sum(id), sum(level) FROM stock WHERE on_host(bin) < 4 GROUP BY bin ORDER BY bin;

SELECT counters() AS mark \gset
BEGIN;
DECLARE unlocked CURSOR FOR SELECT id FROM stock WHERE bin = 5;
DECLARE locked CURSOR FOR SELECT id FROM parted WHERE bin = 5 FOR UPDATE;
MOVE 150 FROM unlocked;
FETCH PRIOR FROM unlocked;
UPDATE stock SET level = 0 WHERE CURRENT OF unlocked RETURNING id;
MOVE 200 FROM locked;
FETCH NEXT FROM locked;
DELETE FROM parted WHERE CURRENT OF locked RETURNING id;
COMMIT;
SELECT offloaded_since(:'mark');
