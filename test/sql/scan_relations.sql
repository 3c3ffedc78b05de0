-- Which relations GpuScan serves, and that the others keep their stock plan.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE plain AS SELECT id, id % 10 AS k FROM generate_series(1, 3000) id;
CREATE UNLOGGED TABLE unlogged AS TABLE plain;
CREATE TEMPORARY TABLE temporary AS TABLE plain;
CREATE MATERIALIZED VIEW materialized AS TABLE plain;
CREATE VIEW viewed AS SELECT id, k + 1 AS k FROM plain;

CREATE TABLE parent (id int, k int);
CREATE TABLE child (note text, k int, id int);
ALTER TABLE child INHERIT parent;
INSERT INTO parent TABLE plain;
INSERT INTO child SELECT 'note', k, -id FROM plain;

CREATE TABLE parted (id int, k int) PARTITION BY RANGE (id);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (1) TO (1000);
CREATE TABLE parted_high (gone text, k int, id int) PARTITION BY HASH (k);
ALTER TABLE parted_high DROP COLUMN gone;
CREATE TABLE parted_even PARTITION OF parted_high FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_odd PARTITION OF parted_high FOR VALUES WITH (MODULUS 2, REMAINDER 1);
ALTER TABLE parted ATTACH PARTITION parted_high DEFAULT;
INSERT INTO parted TABLE plain;

SELECT source, check_filter(source, 'k < 3')
FROM unnest('{plain, unlogged, temporary, materialized, viewed, parent, ONLY parent, parted}'::text[]) source;

-- Each child has its own node, and pruning still works when planning and when running.
SELECT node ->> 'Relation Name' FROM gpu_scans('SELECT * FROM parent WHERE k < 3') node;
SELECT node ->> 'Relation Name' FROM gpu_scans('SELECT * FROM parted WHERE k < 3') node;
SELECT node ->> 'Relation Name' FROM gpu_scans('SELECT * FROM parted WHERE k < 3 AND id BETWEEN 1 AND 500') node;
SELECT node ->> 'Relation Name' FROM gpu_scans('SELECT * FROM parted WHERE k < 3 AND id = (SELECT 500)') node
WHERE (node -> 'Actual Loops')::int > 0;
SELECT check_queries($$
    SELECT tableoid::regclass, p FROM parent p WHERE k = 1
    SELECT tableoid::regclass, p FROM parted p WHERE k < 2 AND id > (SELECT 2000)
    SELECT id FROM plain WHERE k = 1 UNION ALL SELECT id FROM materialized WHERE k = 2
    SELECT a.id, b.id FROM plain a JOIN plain b ON a.id = b.id + 1 WHERE a.k = 1 AND b.id < 500 ORDER BY 1
    SELECT a.id, b.id FROM plain a LEFT JOIN parted b ON a.id = b.id AND b.k < 2 WHERE a.id < 30 ORDER BY 1
$$, 'offloaded');

CREATE TABLE empty (id int);
SELECT check_filter('empty', 'id > 0', 'anywhere');
REFRESH MATERIALIZED VIEW materialized WITH NO DATA;
SELECT check_filter('materialized', 'k < 3', 'anywhere');

SELECT check_queries($$
    SELECT id FROM plain TABLESAMPLE BERNOULLI (20) REPEATABLE (1) WHERE k < 3
    SELECT id FROM parted TABLESAMPLE SYSTEM (100) WHERE k < 3
    SELECT relname FROM pg_class WHERE relnatts + 0 > 0 AND relname = 'plain'
    SELECT id FROM generate_series(1, 10) id WHERE id > 5
$$, 'stock');

-- Another access method may lay out its pages in any way, even if this one borrows the heap's code.
CREATE FUNCTION other_handler(internal) RETURNS table_am_handler LANGUAGE internal AS 'heap_tableam_handler';
CREATE ACCESS METHOD other TYPE TABLE HANDLER other_handler;
CREATE TABLE other USING other AS TABLE plain;
SELECT check_filter('other', 'k < 3', 'stock');

CREATE SEQUENCE counter;
SELECT check_filter('counter', 'last_value > 0', 'stock');
