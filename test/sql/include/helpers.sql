-- Helpers of the pg_regress and pgTAP tests. They run a statement with and without pg_gpu, compare
-- the outcomes, and check from its plan that the device really did the work.
-- A verdict starts with "ok" or "FAILED". Statements under test are always rolled back.

CREATE TYPE placement AS ENUM (
    'decided',         -- every clause runs on the device, and no row is rechecked
    'mostly decided',  -- the same, with at most a tenth of the rows rechecked
    'split',           -- one node has both device and host clauses
    'offloaded',       -- some clause runs on the device
    'stock',           -- the plan has no pg_gpu node
    'anywhere');       -- only the answer matters

CREATE FUNCTION wait_for_devices() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    FOR attempt IN 1..1200 LOOP
        IF (SELECT bool_and(state = 'ready') FROM pg_stat_gpu) THEN
            RETURN;
        END IF;
        PERFORM pg_sleep(0.1);
    END LOOP;
    RAISE 'devices are not ready: %', (SELECT json_agg(s) FROM pg_stat_gpu s);
END $$;

-- Pages are kept only once their writers have ended, and autovacuum may be one.
CREATE FUNCTION wait_for_older_writers() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    target xid8 := least(pg_snapshot_xmax(pg_current_snapshot()), pg_current_xact_id_if_assigned());
BEGIN
    FOR attempt IN 1..12000 LOOP
        IF pg_snapshot_xmin(pg_current_snapshot()) >= target
           OR current_setting('transaction_isolation') <> 'read committed' THEN
            RETURN;
        END IF;
        PERFORM pg_sleep(0.01);
    END LOOP;
    RAISE 'an older transaction does not end';
END $$;

-- The identity, which no device can ever run.
CREATE FUNCTION on_host(value anyelement) RETURNS anyelement VOLATILE PARALLEL SAFE LANGUAGE plpgsql
AS 'BEGIN RETURN value; END';

CREATE FUNCTION lines(block text) RETURNS SETOF text LANGUAGE sql
AS $$ SELECT trim(line) FROM string_to_table(block, E'\n') line WHERE trim(line) <> '' $$;

-- The counters of pg_stat_gpu, summed over the devices. Keep them as a mark for counted().
CREATE FUNCTION counters() RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_object_agg(key, total)
    FROM (SELECT key, sum(value::bigint) AS total
          FROM pg_stat_gpu s, jsonb_each(to_jsonb(s))
          WHERE key ~ '^(chunks|rows_.*|pages_.*|fallbacks|queries|query_fallbacks)$' GROUP BY key) totals
$$;

CREATE FUNCTION counted(mark jsonb, counter text) RETURNS bigint LANGUAGE sql
RETURN (counters() -> counter)::bigint - (mark -> counter)::bigint;

CREATE FUNCTION offloaded_since(mark jsonb) RETURNS boolean LANGUAGE sql
RETURN counted(mark, 'chunks') + counted(mark, 'queries') > 0 AND counted(mark, 'fallbacks') = 0;

-- Runs a statement under the given settings, returns its one value or its error, and undoes it.
CREATE FUNCTION attempt(statement text, settings jsonb, OUT value text, OUT error text)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config(s.key, s.value, true) FROM jsonb_each_text(settings) s;
    EXECUTE statement INTO value;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN NULL;
    WHEN OTHERS THEN error := format('ERROR %s: %s', SQLSTATE, SQLERRM);
END $$;

-- A query's row count and a digest of its rows in order, or its error. MATERIALIZED keeps the
-- aggregates out of the query's own plan.
CREATE FUNCTION outcome(query text, settings jsonb) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(error, value) FROM attempt(format($q$
        WITH result AS MATERIALIZED (%s)
        SELECT count(*) || ' rows #' || md5(coalesce(string_agg(result::text, ''), '')) FROM result
    $q$, query), settings)
$$;

CREATE FUNCTION stock_outcome(query text) RETURNS text LANGUAGE sql
RETURN outcome(query, '{"pg_gpu.enabled": "off", "pg_gpu.force": "off"}');

CREATE FUNCTION explained(statement text, options text, settings jsonb DEFAULT '{}') RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    line text;
    plan text[];
BEGIN
    PERFORM set_config(key, value, true) FROM jsonb_each_text(settings);
    FOR line IN EXECUTE format('EXPLAIN (%s) %s', options, statement) LOOP
        plan := plan || line;
    END LOOP;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN array_to_string(plan, E'\n');
END $$;

-- The nodes of a statement's plan that scan on a device.
CREATE FUNCTION gpu_scans(statement text, options text DEFAULT 'ANALYZE', settings jsonb DEFAULT '{}')
RETURNS SETOF jsonb LANGUAGE sql AS $$
    SELECT jsonb_path_query(explained(statement, options || ', FORMAT JSON', settings)::jsonb,
                            'strict $.** ? (@."Custom Plan Provider" starts with "Gpu")')
$$;

-- One of EXPLAIN ANALYZE's figures, summed over a statement's GpuScan nodes.
CREATE FUNCTION figure(statement text, name text, settings jsonb DEFAULT '{}') RETURNS numeric
LANGUAGE sql RETURN (SELECT sum((node -> name)::numeric) FROM gpu_scans(statement, 'ANALYZE', settings) node);

-- Checks where a statement runs. One that raises is only planned. One that is warm has run before, so it must
-- stream nothing that can be cached.
CREATE FUNCTION check_placement(statement text, expected placement DEFAULT 'decided', raises boolean DEFAULT false,
                                warm boolean DEFAULT false) RETURNS text LANGUAGE sql AS $$
    WITH plan AS (
        SELECT count(*) AS nodes,
               count(*) FILTER (WHERE node ->> 'Device Filter' <> '') AS on_device,
               count(*) FILTER (WHERE node ->> 'Host Filter' <> '') AS on_host,
               sum((node -> 'Chunks')::numeric) AS chunks,
               sum((node -> 'Fallbacks')::numeric) AS fallbacks,
               sum((node -> 'Rows Rechecked')::numeric) AS rechecked,
               sum((node -> 'Pages Streamed')::numeric) FILTER (
                   WHERE coalesce(node ->> 'Cache Bypassed', '') !~ 'exclusive lock|no WAL|hides rows') AS missed,
               sum((node -> 'Actual Rows')::numeric
                   + coalesce((node -> 'Rows Removed by Device Filter')::numeric, 0)) AS scanned
        FROM gpu_scans(statement, format('ANALYZE %s, TIMING off', (NOT raises)::text),
                       '{"pg_gpu.force": "on"}'::jsonb
                       || CASE WHEN warm THEN jsonb '{"pg_gpu.enable_cache": "on"}' ELSE '{}' END) node)
    SELECT coalesce('FAILED, ' || CASE
        WHEN expected = 'anywhere' THEN CASE WHEN fallbacks > 0 THEN 'fell back' END
        WHEN expected = 'stock' THEN CASE WHEN nodes > 0 THEN 'offloaded' END
        WHEN on_device = 0 THEN 'not offloaded'
        WHEN expected = 'split' AND on_host = 0 THEN 'no host filter'
        WHEN expected <= 'mostly decided' AND on_host > 0 THEN 'has a host filter'
        WHEN raises THEN NULL
        WHEN (chunks > 0) IS NOT TRUE THEN 'no chunks'
        WHEN (fallbacks = 0) IS NOT TRUE THEN 'fell back'
        WHEN warm AND missed > 0 THEN format('%s pages were not resident', missed)
        WHEN expected = 'decided' AND (rechecked = 0) IS NOT TRUE
          OR expected = 'mostly decided' AND (rechecked <= scanned / 10) IS NOT TRUE
            THEN format('%s of %s rows rechecked', rechecked, scanned)
        END, 'ok')
    FROM plan
$$;

-- Compares a query with stock in each way of getting its rows to the device, then checks its placement.
CREATE FUNCTION check_query(query text, expected placement DEFAULT 'decided') RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    stock text := stock_outcome(query);
    way record;
    ours text;
    warm boolean;
    old_fallbacks numeric := (SELECT sum(fallbacks) FROM pg_stat_gpu);
BEGIN
    IF stock LIKE 'ERROR 42%' THEN
        RETURN 'FAILED, the query is invalid: ' || stock;
    END IF;
    PERFORM wait_for_older_writers();
    FOR way IN VALUES ('copied', 'off', 'off'), ('in place', 'off', 'on'),
                      ('filling the cache', 'on', 'on'), ('resident', 'on', 'on') LOOP
        ours := outcome(query, jsonb_build_object('pg_gpu.force', 'on', 'pg_gpu.enable_cache', way.column2,
                                                  'pg_gpu.read_in_place', way.column3));
        IF ours IS DISTINCT FROM stock THEN
            RETURN format('FAILED, %s: %s instead of %s', way.column1, ours, stock);
        END IF;
    END LOOP;
    IF (SELECT sum(fallbacks) FROM pg_stat_gpu) > old_fallbacks THEN
        RETURN 'FAILED, fell back';
    END IF;
    IF expected = 'anywhere' AND stock LIKE 'ERROR%' THEN
        RETURN 'ok, ' || stock;  -- it may not even have a plan
    END IF;
    -- A transaction's own writes are not kept, nor are the pages that a scan abandons at its limit.
    warm := pg_current_xact_id_if_assigned() IS NULL AND query !~ 'LIMIT|EXISTS';
    RETURN check_placement(query, expected, stock LIKE 'ERROR%', warm) || ', ' || split_part(stock, ' #', 1);
END $$;

-- check_query() for each line of a block.
CREATE FUNCTION check_queries(queries text, expected placement DEFAULT 'decided') RETURNS SETOF text
LANGUAGE sql AS $$
    SELECT check_query(query, expected) || ': ' || query FROM lines(queries) query
$$;

CREATE FUNCTION check_filter(source text, clause text, expected placement DEFAULT 'decided') RETURNS text
LANGUAGE sql RETURN check_query(format('SELECT * FROM %s WHERE %s', source, clause), expected) || ': ' || clause;

-- check_filter() for each line of a block.
CREATE FUNCTION check_filters(source text, clauses text, expected placement DEFAULT 'decided')
RETURNS SETOF text LANGUAGE sql AS $$
    SELECT check_filter(source, clause, expected) FROM lines(clauses) clause
$$;

-- An aggregate that keeps the output of generated checks short: their number, and the failed ones.
CREATE FUNCTION summarize(verdicts text[]) RETURNS text LANGUAGE sql AS $$
    SELECT concat_ws(E'\n', count(*) FILTER (WHERE verdict LIKE 'ok%') || ' ok',
                     string_agg(coalesce(verdict, 'FAILED'), E'\n')
                         FILTER (WHERE verdict LIKE 'ok%' IS NOT TRUE))
    FROM unnest(verdicts) verdict
$$;
CREATE AGGREGATE summary(text) (sfunc = array_append, stype = text[], finalfunc = summarize);

CREATE FUNCTION comparisons() RETURNS SETOF text LANGUAGE sql
AS $$ VALUES ('='), ('<>'), ('<'), ('<='), ('>'), ('>=') $$;
