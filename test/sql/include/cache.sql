\set ECHO none
-- Helpers of the cache's tests, on top of helpers.sql.

-- Segments as large as they come, so that a few changed pages do not wear one out.
RESET pg_gpu.chunk_size;

-- Creates a table (id, k) with 22 rows on each page, and room there for their updates.
CREATE PROCEDURE create_pages(name text, pages int DEFAULT 100) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE %s (id int, k int) WITH (fillfactor = 10, autovacuum_enabled = off)', name);
    EXECUTE format('INSERT INTO %s SELECT id, id %% 10 FROM generate_series(1, %s) id', name, pages * 22);
END $$;

CREATE FUNCTION heap_pages(rel regclass) RETURNS bigint LANGUAGE sql RETURN pg_relation_size(rel) / 8192;

CREATE FUNCTION load(rel regclass, columns name[] DEFAULT NULL) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wait_for_older_writers();
    RETURN gpu_cache_load(rel, columns);
END $$;

-- What pg_stat_gpu_cache has of a table, over all devices.
CREATE FUNCTION cached(rel regclass) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(max(columns::text) || ' resident ' || sum(pages_resident) || ', stale ' || sum(pages_stale), 'nothing')
    FROM pg_stat_gpu_cache WHERE relation = rel
$$;

-- Runs a query with stock and then just once with pg_gpu, since that run repairs the cache. Says where its pages came
-- from, as in "resident 99, changed 1, kept 1", or that it FAILED. Skipped pages count as resident.
CREATE FUNCTION trace_now(query text, settings jsonb DEFAULT '{}') RETURNS text LANGUAGE sql AS $$
    WITH run AS MATERIALIZED (
        SELECT explained(format($q$
            WITH result AS MATERIALIZED (%s) SELECT FROM result
            HAVING count(*) || ' rows #' || md5(coalesce(string_agg(result::text, ''), '')) = %L
        $q$, query, stock_outcome(query)), 'ANALYZE, FORMAT JSON',
            '{"pg_gpu.enabled": "on", "pg_gpu.force": "on"}' || settings)::jsonb AS plan),
    nodes AS (SELECT node FROM run, jsonb_path_query(plan, 'strict $.** ? (exists (@."Pages Streamed"))') node),
    figures AS (
        SELECT place, word, sum((node -> label)::bigint) AS total
        FROM nodes, (VALUES (1, 'resident', 'Pages Resident'), (1, 'resident', 'Pages Skipped'),
                            (2, 'not cached', 'Pages Not Cached'), (3, 'changed', 'Pages Changed'),
                            (4, 'lacking columns', 'Pages Lacking Columns'), (5, 'too new', 'Pages Too New for Snapshot'),
                            (6, 'kept', 'Pages Kept'), (7, 'too recent', 'Pages Too Recent to Keep'),
                            (8, 'heap fetches', 'Heap Fetches'), (9, 'fallbacks', 'Fallbacks')) v (place, word, label)
        GROUP BY place, word)
    SELECT CASE
        WHEN (plan #> '{0, Plan, Actual Rows}')::numeric <> 1 THEN 'FAILED, the rows are not stock''s'
        WHEN NOT EXISTS (TABLE nodes) THEN 'FAILED, not offloaded'
        WHEN (SELECT coalesce(sum((node -> 'Pages Streamed')::bigint), 0) FROM nodes WHERE NOT node ? 'Cache Bypassed')
             <> (SELECT sum(total) FROM figures WHERE place BETWEEN 2 AND 5)
             AND (SELECT total FROM figures WHERE word = 'fallbacks') = 0 THEN 'FAILED, the reasons do not add up'
        ELSE concat_ws(', ', (SELECT string_agg(word || ' ' || total, ', ' ORDER BY place) FROM figures WHERE total > 0),
                       (SELECT string_agg(DISTINCT 'bypassed: ' || (node ->> 'Cache Bypassed'), ', ') FROM nodes))
        END
    FROM run
$$;

-- The same for tests that share their server with autovacuum.
CREATE FUNCTION trace(query text, settings jsonb DEFAULT '{}') RETURNS text LANGUAGE sql AS $$
    SELECT wait_for_older_writers();
    SELECT trace_now(query, settings)
$$;

-- A verdict, for when the number of pages is beside the point: stock's rows, and every page resident.
CREATE FUNCTION check_resident(query text, settings jsonb DEFAULT '{}') RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN pages ~ '^resident \d+(, heap fetches \d+)?$' THEN 'ok' ELSE 'FAILED' END
           || regexp_replace(', ' || pages, '^, resident \d+', '')
    FROM trace(query, settings) pages
$$;
\set ECHO all
