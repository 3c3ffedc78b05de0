-- Parameters and other values that are constant for one scan: each scan gets its own, and one that
-- cannot be computed raises only if a row reaches it.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE items AS
SELECT id, nullif(id % 10, 0) AS k, id * 0.25 AS n, 'tag' || id % 4 AS t FROM generate_series(1, 2000) id;
CREATE TABLE nothing (LIKE items);

SET plan_cache_mode = force_generic_plan;
PREPARE scalars(int, numeric, text) AS SELECT id FROM items WHERE k = $1 AND n < $2 AND t <> $3;
EXECUTE scalars(3, 10, 'tag1');
EXECUTE scalars(4, 6.001, '');
EXECUTE scalars(NULL, 10, '');
SELECT check_placement($$EXECUTE scalars(3, 10, 'tag1')$$);

-- The same plan meets values that the device cannot hold.
PREPARE hard(numeric, text) AS SELECT id FROM items WHERE id < 4 AND n < $1 AND t LIKE $2;
EXECUTE hard(0.6, 'tag_');
EXECUTE hard(1e100, '%3');
EXECUTE hard('NaN', '%2');
EXECUTE hard(1, 'tag\');
EXECUTE hard(1, NULL);
SELECT check_placement($$EXECUTE hard(0.6, 'tag_')$$);

PREPARE list(int[]) AS SELECT id FROM items WHERE id = ANY ($1);
EXECUTE list('{7, 5, NULL}');
EXECUTE list('{}');
EXECUTE list(NULL);
EXECUTE list(array_fill(9, '{100000}'));
SELECT check_placement($$EXECUTE list('{7, 5, NULL}')$$);

PREPARE optional(int) AS SELECT id FROM items WHERE id < 4 AND ($1 IS NULL OR k = $1);
EXECUTE optional(NULL);
EXECUTE optional(2);
SELECT check_placement('EXECUTE optional(NULL)');
PREPARE optional_range(int, boolean) AS SELECT count(*) FROM items WHERE ($1 IS NULL OR id > $1) AND (k = 3 OR $2);
EXECUTE optional_range(1900, NULL);
EXECUTE optional_range(NULL, false);
EXECUTE optional_range(1900, true);
SELECT figure('EXECUTE optional_range(1900, true)', 'Pages Skipped') > 0;

PREPARE guarded(int, int) AS SELECT id FROM items WHERE CASE WHEN id > $1 THEN k < 10 / $2 END;
EXECUTE guarded(1995, 1);
EXECUTE guarded(2000, 0);
EXECUTE guarded(1999, 0);
SELECT check_placement('EXECUTE guarded(1995, 1)');

-- A plan outlives changes to its table.
ALTER TABLE items ADD extra int;
EXECUTE optional(2);

-- PL/pgSQL hands over its variables through a hook.
CREATE FUNCTION ids_above(bound int) RETURNS int[] LANGUAGE plpgsql
AS 'BEGIN RETURN ARRAY(SELECT id FROM items WHERE id > bound); END';
SELECT counters() AS mark \gset
SELECT ids_above(bound) FROM unnest('{1997, NULL, 1999}'::int[]) bound;
SELECT offloaded_since(:'mark');
RESET plan_cache_mode;

SET test.number = '3';
SET test.word = 'three';
CREATE FUNCTION stable_share(int) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 12 / $1; END';
SELECT check_filter('items', $$k = current_setting('test.number')::int$$);
SELECT check_filters('items', $$
    k = stable_share(4)
    k = (SELECT max(k) FROM items)
    k = (SELECT NULL::int)
    id = ANY (ARRAY(SELECT generate_series(5, 8)))
    CASE WHEN id > 0 THEN k = current_setting('test.word')::int END
    k = (SELECT id FROM items)
    CASE WHEN id < 0 THEN k = current_setting('test.word')::int ELSE k = 1 END
    CASE WHEN id < 0 THEN k = stable_share(0) ELSE k = 1 END
    CASE WHEN id < 0 THEN k = (SELECT id FROM items) ELSE k = 1 END
    CASE WHEN id = 2000 THEN k = stable_share(0) ELSE k = 1 END
    id > 0 OR k = (SELECT 1 / (id - id) FROM items)
$$, 'offloaded');
SELECT check_filter('nothing', 'k + 1 = (SELECT id FROM items)', 'anywhere');

-- Waiting for a row to reach such a value does not leave the whole table to the backend.
SET pg_gpu.chunk_size = '8kB';
CREATE TABLE many AS SELECT id, id % 10 AS k FROM generate_series(1, 40000) id;
SELECT check_filters('many', $$
    k = stable_share(4)
    k = (SELECT 3)
$$, 'mostly decided');

-- A volatile function is called for each row that reaches it, once.
CREATE SEQUENCE calls;
SELECT id FROM items WHERE id <= 10 AND k < on_host(nextval('calls')) * 2 - 6;
SELECT currval('calls');

-- A function that opens an object is not tried ahead of the rows, though it is marked immutable.
SET plan_cache_mode = force_generic_plan;
PREPARE search(oid) AS SELECT id FROM items WHERE id < 0 AND k + 0 + 0 + 0 = length(to_tsvector($1::regconfig, 'a'));
EXECUTE search(1);
