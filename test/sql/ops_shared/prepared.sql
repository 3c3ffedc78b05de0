\set ECHO none
-- check_prepared() is check_query() for a statement with parameters, under a generic plan.
SET plan_cache_mode = force_generic_plan;
CREATE FUNCTION check_prepared(query text, arguments text, expected placement DEFAULT 'decided') RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    digest text := format($q$
        WITH result AS MATERIALIZED (%s)
        SELECT count(*) || ' rows #' || md5(coalesce(string_agg(result::text, ''), '')) FROM result
    $q$, query);
    stock text;
    ours text;
    verdict text;
BEGIN
    EXECUTE 'PREPARE stock AS ' || digest;
    EXECUTE 'PREPARE ours AS ' || digest;
    SELECT coalesce(error, value) INTO stock
    FROM attempt(format('EXECUTE stock(%s)', arguments), '{"pg_gpu.enabled": "off"}');
    PERFORM wait_for_older_writers();
    FOR pass IN 1..3 LOOP  -- streamed, filling the cache, resident
        SELECT coalesce(error, value) INTO ours
        FROM attempt(format('EXECUTE ours(%s)', arguments), jsonb_build_object('pg_gpu.enable_cache', pass > 1));
        IF ours IS DISTINCT FROM stock THEN
            verdict := format('FAILED, %s instead of', ours);
        END IF;
    END LOOP;
    verdict := coalesce(verdict, check_placement(format('EXECUTE ours(%s)', arguments), expected));
    DEALLOCATE stock;
    DEALLOCATE ours;
    RETURN verdict || ', ' || split_part(stock, ' #', 1);
END $$;
\set ECHO all
