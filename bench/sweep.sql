-- The planner sweep: times one query after another with and without pg_gpu, at default settings. It is run by
-- bench/phases/sweep.sh, which gives it a schema of its own.
CREATE TABLE results (
    shape text, size bigint, indexes text, share float8, form text,
    plan text, stock float8, uncached float8, first float8, resident float8, is_right boolean);

-- k is random and "at" rises with the rows, and both run from 0 to 1.
CREATE PROCEDURE make_table(shape text, size bigint) LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS swept;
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
    FROM generate_series(0, size - 1) i;
END $$;

CREATE FUNCTION query_of(shape text, indexes text, share float8, form text) RETURNS text LANGUAGE sql
RETURN format(CASE form WHEN 'rows' THEN 'SELECT count(s) FROM (SELECT * FROM swept WHERE %s OFFSET 0) s'
                        WHEN 'sum' THEN 'SELECT sum(v) FROM swept WHERE %s'
                        WHEN 'limit' THEN 'SELECT count(s) FROM (SELECT * FROM swept WHERE %s LIMIT 1) s' END,
              CASE WHEN shape = 'toasted' THEN $$body LIKE '%a%' AND $$ ELSE '' END
              || CASE indexes WHEN 'brin' THEN 'at >= ' || 1 - share ELSE 'k < ' || share END);

CREATE FUNCTION timed(query text, enabled boolean, cached boolean, OUT ms float8, OUT answer text) LANGUAGE plpgsql AS $$
DECLARE
    start timestamptz;
BEGIN
    PERFORM set_config('pg_gpu.enabled', enabled::text, true), set_config('pg_gpu.enable_cache', cached::text, true);
    start := clock_timestamp();
    EXECUTE query INTO answer;
    ms := extract(epoch FROM clock_timestamp() - start) * 1000;
END $$;

-- The four ways take turns, so that a drift favours none, and each keeps its best time. A short query gets more rounds.
CREATE PROCEDURE measure(shape text, size bigint, indexes text, share float8, form text, rounds int) LANGUAGE plpgsql AS $$
DECLARE
    query text := query_of(shape, indexes, share, form);
    best float8[] := array_fill('infinity'::float8, '{4}');
    answers text[];
    run record;
    plan text;
    start timestamptz := clock_timestamp();
BEGIN
    FOR round IN 1..200 LOOP
        PERFORM gpu_cache_drop('swept');
        FOR way IN 1..4 LOOP
            run := timed(query, way > 1, way > 2);
            best[way] := least(best[way], run.ms);
            answers := answers || run.answer;
        END LOOP;
        EXIT WHEN round >= rounds AND clock_timestamp() > start + interval '300 ms';
    END LOOP;
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    COMMIT;
    INSERT INTO results
    VALUES (shape, size, indexes, share, form, coalesce(substring(plan FROM 'Gpu\w+'), 'stock'), best[1], best[2], best[3], best[4],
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
SELECT format('%s, %s rows, %s, share %s, %s', shape, size, indexes, share::float4, form) AS name, state, ms, base, ms / base AS ratio, bound
FROM results, LATERAL (VALUES ('uncached', uncached, stock, 1.1), ('resident', resident, stock, 1.1),
                              ('first fill', first, uncached, 1.5)) v (state, ms, base, bound);
