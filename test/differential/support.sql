-- What the differential tester needs in each of its databases. Every function returns one line.
CREATE EXTENSION pg_gpu;
CREATE DOMAIN quantity AS int4;
CREATE DOMAIN label AS text;

-- The labels' order is neither that of their OIDs nor that of their names.
CREATE TYPE mood AS ENUM ('sad', 'happy');
ALTER TYPE mood ADD VALUE 'glad' BEFORE 'happy';
ALTER TYPE mood ADD VALUE 'awful' BEFORE 'sad';
ALTER TYPE mood ADD VALUE 'calm' AFTER 'sad';

-- Stock's value of an expression for each row of "inputs" in turn, or the SQLSTATE that the row raises.
-- Each error costs a new plan, so after a few the remaining rows are left out, with the state 'skip'.
CREATE FUNCTION answers(expression text, type anyelement, OUT answer anyelement, OUT state text)
RETURNS SETOF record LANGUAGE plpgsql SET pg_gpu.enabled = off AS $$
DECLARE
    total int := (SELECT count(*) FROM inputs);
    done int := 0;
    rest refcursor;
BEGIN
    FOR errors IN 1..8 LOOP
        BEGIN
            state := NULL;
            OPEN rest NO SCROLL FOR EXECUTE format('SELECT %s FROM inputs WHERE id > %s', expression, done);
            WHILE done < total LOOP
                FETCH rest INTO answer;
                done := done + 1;
                RETURN NEXT;
            END LOOP;
            CLOSE rest;
        EXCEPTION WHEN OTHERS THEN
            answer := NULL;
            state := SQLSTATE;
            done := done + 1;
            RETURN NEXT;
        END;
        EXIT WHEN done = total;
    END LOOP;
    RETURN QUERY SELECT type, 'skip' FROM generate_series(done + 1, total);
END $$;

-- Some values can be computed but not printed.
CREATE FUNCTION printed(value anyelement) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN value IS NOT NULL THEN format('%s', value) END;
EXCEPTION WHEN OTHERS THEN
    RETURN NULL;
END $$;

-- The rows of a query of one text column, as a JSON array, or its error.
CREATE FUNCTION listing(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rows text[];
BEGIN
    EXECUTE 'SELECT ARRAY(' || query || ')' INTO rows;
    RETURN to_json(rows);
EXCEPTION WHEN OTHERS THEN
    RETURN 'ERROR ' || SQLSTATE;
END $$;

CREATE FUNCTION digest(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rows text := listing(query);
BEGIN
    RETURN CASE WHEN rows LIKE 'ERROR%' THEN rows ELSE md5(rows) END;
END $$;

-- A query's number of rows, or its error. After a tab comes its plan.
CREATE FUNCTION analyzed(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, COSTS off, TIMING off, SUMMARY off, BUFFERS off, FORMAT YAML) ' || query INTO plan;
    RETURN split_part(split_part(plan, 'Actual Rows: ', 2), E'\n', 1)::numeric::int
           || E'\t' || replace(plan, E'\n', E'\t');
EXCEPTION WHEN OTHERS THEN
    RETURN 'ERROR ' || SQLSTATE;
END $$;

-- Whether stock splits a query's WHERE into several clauses: then its filter has an AND outside all inner parentheses.
CREATE FUNCTION has_several_clauses(query text) RETURNS boolean LANGUAGE plpgsql SET pg_gpu.enabled = off AS $$
DECLARE
    plan jsonb;
    filter text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    filter := jsonb_path_query_first(plan, '$.**.Filter') #>> '{}';
    filter := regexp_replace(filter COLLATE "C", $r$'[^']*'$r$, '', 'g');
    WHILE filter ~ '.\(' LOOP
        filter := regexp_replace(filter, '(.)\([^()]*\)', '\1', 'g');
    END LOOP;
    RETURN coalesce(filter LIKE '% AND %', false);
EXCEPTION WHEN OTHERS THEN
    RETURN false;
END $$;

-- Tables of the rows of "cases", for queries over several. In the skewed one, two rows make up most of the repeats.
-- Only some have statistics, so that estimates are good or far off.
CREATE PROCEDURE make_further_tables() LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE cases_none (LIKE cases);
    CREATE TABLE cases_few AS SELECT * FROM cases WHERE id % 5 = 1 AND id < 60;
    CREATE TABLE cases_skewed AS
        SELECT c.* FROM cases o, LATERAL (VALUES (o.id), (CASE WHEN o.id % 4 = 0 THEN o.id ELSE 1 + o.id % 2 END)) v (id)
        JOIN cases c USING (id);
    CREATE TABLE cases_parted (LIKE cases) PARTITION BY RANGE (id);
    CREATE TABLE cases_early PARTITION OF cases_parted FOR VALUES FROM (1) TO (40);
    CREATE TABLE cases_late PARTITION OF cases_parted DEFAULT;
    INSERT INTO cases_parted TABLE cases;
    ANALYZE cases_few (id), cases_skewed (id);
END $$;

-- Makes columns of "cases" and of the further tables resident. Their pages cannot be kept until the other jobs' older
-- transactions have ended.
CREATE PROCEDURE make_resident(columns name[]) LANGUAGE plpgsql SET pg_gpu.enable_cache = on AS $$
DECLARE
    tables regclass[] := ARRAY(SELECT oid FROM pg_class WHERE relname ~ '^cases' AND relkind = 'r'
                               AND relnamespace = current_schema()::regnamespace);
    writer bigint := (SELECT max(xmin::text::bigint) FROM pg_class WHERE oid = ANY (tables));
BEGIN
    WHILE pg_snapshot_xmin(pg_current_snapshot())::text::bigint <= writer LOOP
        PERFORM pg_sleep(0.001);
    END LOOP;
    PERFORM gpu_cache_load(one, columns) FROM unnest(tables) one;
END $$;
