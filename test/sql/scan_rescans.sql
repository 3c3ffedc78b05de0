-- A scan that is restarted, finished or not, forgets its chunks and takes its new parameters.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE items AS SELECT id, id % 10 AS k, 'tag' || id % 4 AS t FROM generate_series(1, 4000) id;
CREATE VIEW probes (k, bound, pattern) AS
VALUES (1, 3900, '%1'), (2, 0, 'tag_'), (NULL, 5, NULL), (2, 0, '%0'), (77, 1, ''), (3, 3990, '%3');

SELECT check_queries($$
    SELECT ARRAY(SELECT id FROM items WHERE k = p.k AND id > p.bound) FROM probes p
    SELECT ARRAY(SELECT id FROM items WHERE t LIKE p.pattern) FROM probes p
    SELECT (SELECT id FROM items WHERE id > p.bound LIMIT 1) FROM probes p
    SELECT EXISTS (SELECT FROM items WHERE k = p.k OFFSET 0) FROM probes p
    SELECT * FROM probes p, LATERAL (SELECT id FROM items WHERE k = p.k LIMIT 150) i
    SELECT ARRAY(SELECT id FROM items WHERE id < 100 / p.bound) FROM probes p
    SELECT (SELECT id FROM items WHERE id > n * 13 LIMIT 1) FROM generate_series(1, 300) n
$$);
SELECT check_queries($$
    SELECT ARRAY(SELECT id FROM items WHERE k = (SELECT p.k + 1)) FROM probes p
    SELECT ARRAY(SELECT id FROM items WHERE id > p.bound AND on_host(k) = p.k) FROM probes p
    WITH RECURSIVE walk(n) AS (SELECT 1 UNION ALL SELECT (SELECT id FROM items WHERE id > n * 3 LIMIT 1) FROM walk WHERE n > 0) TABLE walk
$$, 'offloaded');

-- The inner side of a nested loop, with no parameters.
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_material = off;
\set join 'SELECT p.k, i.id FROM probes p LEFT JOIN items i ON i.k = p.k AND i.id % 100 < 5'
SELECT check_query(:'join');
SELECT figure(:'join', 'Actual Loops');
