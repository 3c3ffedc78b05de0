-- The planner sweep: times one query after another with and without pg_gpu, at default settings. It is run by
-- sweep.py, which gives it the schema "sweep", and each table another.
CREATE TABLE results (
    shape text, size bigint, indexes text, share float8, form text,
    uncached_node text, first_node text, resident_node text, stock float8, uncached float8, first float8, resident float8,
    is_right boolean);

-- k is random and "at" rises with the rows, and both run from 0 to 1.
CREATE PROCEDURE make_table(shape text, size bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'CREATE TABLE swept (at float8, k float8, v int, body text)'
            || CASE shape WHEN 'partitioned' THEN ' PARTITION BY RANGE (at)' ELSE '' END;
    FOR n IN 0 .. CASE shape WHEN 'partitioned' THEN 999 ELSE -1 END LOOP
        EXECUTE format('CREATE TABLE swept_%s PARTITION OF swept FOR VALUES FROM (%s) TO (%s)', n, n / 1000.0, (n + 1) / 1000.0);
    END LOOP;
    ALTER TABLE swept ALTER body SET STORAGE EXTERNAL;
    INSERT INTO swept
    SELECT i::float8 / size, ((i + size / 2) * 2654435761 % size)::float8 / size, i % 1000,
           CASE WHEN shape = 'wide' THEN repeat(md5(i::text), 20)
                WHEN shape = 'toasted' THEN repeat(md5(i::text), CASE WHEN i % 10 = 0 THEN 1 ELSE 100 END) END
    FROM (SELECT generate_series(0, size - 1) AS i) numbers;
END $$;

CREATE FUNCTION query_of(shape text, indexes text, share float8, form text) RETURNS text LANGUAGE sql
RETURN format(CASE form WHEN 'rows' THEN 'SELECT count(s) FROM (SELECT * FROM swept WHERE %s OFFSET 0) s'
                        WHEN 'sum' THEN 'SELECT sum(v) FROM swept WHERE %s'
                        WHEN 'limit' THEN 'SELECT count(s) FROM (SELECT * FROM swept WHERE %s LIMIT 1) s' END,
              CASE WHEN shape = 'toasted' THEN $$body LIKE '%a%' AND $$ ELSE '' END
              || CASE indexes WHEN 'brin' THEN 'at >= ' || 1 - share ELSE 'k < ' || share END);

-- The four ways to run a query are 1 stock, 2 with the cache off, 3 as a first fill, and 4 resident.
CREATE PROCEDURE prepare_way(way int) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('pg_gpu.enabled', (way > 1)::text, false), set_config('pg_gpu.enable_cache', (way > 2)::text, false);
    IF way = 3 THEN PERFORM gpu_cache_drop('swept'); END IF;
    IF way = 4 THEN PERFORM gpu_cache_load('swept'); END IF;
END $$;

CREATE FUNCTION node_of(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON, COSTS OFF) ' || query INTO plan;
    RETURN coalesce(substring(plan FROM 'Gpu\w+'), 'stock');
END $$;

CREATE FUNCTION timed(query text, OUT ms float8, OUT answer text) LANGUAGE plpgsql AS $$
DECLARE
    start timestamptz := clock_timestamp();
BEGIN
    EXECUTE query INTO answer;
    ms := extract(epoch FROM clock_timestamp() - start) * 1000;
END $$;

-- The ways take turns, so that a drift favours none, and each keeps its best time. A case that is beyond a bound gets
-- more rounds of all four, and a last one while no other table is measured. A way that has no Gpu node is not timed if
-- stock takes a second: it adds only planning.
CREATE PROCEDURE measure(shape text, size bigint, indexes text, share float8, form text, rounds int) LANGUAGE plpgsql AS $$
DECLARE
    query text := query_of(shape, indexes, share, form);
    best float8[] := '{NULL, NULL, NULL, NULL}';
    nodes text[];
    answers text[];
    run record;
    start timestamptz := clock_timestamp();
    turn_end timestamptz;
    is_beyond boolean;
    is_alone boolean := false;
    machine CONSTANT bigint := 1;  -- an advisory lock
BEGIN
    FOR round IN 1..500 LOOP
        FOR way IN 1..4 LOOP
            PERFORM pg_advisory_lock_shared(machine);
            CALL prepare_way(way);
            IF round = 1 THEN nodes[way] := node_of(query); END IF;
            -- A short query is repeated, since loading and dropping leave the processor's caches cold.
            turn_end := clock_timestamp() + interval '5 ms';
            WHILE way = 1 OR nodes[way] <> 'stock' OR best[1] <= 1000 LOOP
                run := timed(query);
                best[way] := least(best[way], run.ms);
                answers := answers || run.answer;
                EXIT WHEN clock_timestamp() > turn_end OR (way = 3 AND nodes[way] <> 'stock');
            END LOOP;
            PERFORM pg_advisory_unlock_shared(machine);
        END LOOP;
        EXIT WHEN is_alone;
        -- A way that was not timed has no best.
        is_beyond := (greatest(best[2], best[4]) > 1.1 * best[1] OR best[3] > 1.5 * coalesce(best[2], best[1])) IS TRUE;
        EXIT WHEN NOT is_beyond AND clock_timestamp() > start + interval '100 ms';
        is_alone := is_beyond AND round >= rounds - 1 AND clock_timestamp() > start + interval '1 s';
        IF is_alone THEN PERFORM pg_advisory_lock(machine); END IF;
    END LOOP;
    PERFORM pg_advisory_unlock_all();
    COMMIT;
    INSERT INTO sweep.results
    VALUES (shape, size, indexes, share, form, nodes[2], nodes[3], nodes[4], best[1], best[2], best[3], best[4],
            (SELECT count(DISTINCT coalesce(answer, '')) = 1 FROM unnest(answers) answer));
    COMMIT;
END $$;

CREATE PROCEDURE measure_all(shape text, size bigint, indexes text, rounds int) LANGUAGE plpgsql AS $$
DECLARE
    share float8;
    form text;
BEGIN
    FOREACH share IN ARRAY ARRAY[1.0 / size, 0.01, 0.3, 1] LOOP
        FOREACH form IN ARRAY '{rows, sum, limit}'::text[] LOOP
            CALL measure(shape, size, indexes, share, form, rounds);
        END LOOP;
    END LOOP;
END $$;

-- A first fill is compared with the same query uncached, and the others with stock.
CREATE VIEW ratios AS
SELECT format('%s, %s rows, %s, share %s, %s', shape, size, indexes, share::float4, form) AS name, v.*, ms / base AS ratio
FROM results, LATERAL (VALUES ('uncached', uncached_node, uncached, stock, 1.1), ('resident', resident_node, resident, stock, 1.1),
                              ('first fill', first_node, first, coalesce(uncached, stock), 1.5)) v (state, node, ms, base, bound);
