-- A setting, or any stable function's value, that changes while a scan is open counts from the next row on.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

SET TimeZone = 'UTC';
SET DateStyle = 'ISO, MDY';
SET app.k = '1';
CREATE TABLE events AS
SELECT id, id % 100 AS k, 'st' || id % 20 AS st, timestamptz '2024-01-01 00:00+00' + id * interval '10 min' AS ts,
       CASE id % 2 WHEN 0 THEN 'regress_settings_a' ELSE 'regress_settings_b' END AS owner
FROM generate_series(1, 20000) id;
VACUUM ANALYZE events;
CREATE FUNCTION tenant() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN RETURN current_setting('app.k')::int; END $$;
CREATE FUNCTION tenant_by_query() RETURNS int STABLE LANGUAGE sql
AS $$ SELECT max(value) FROM unnest(ARRAY[current_setting('app.k')::int]) value $$;
CREATE FUNCTION switch_to(tenant int) RETURNS int LANGUAGE plpgsql
AS $$ BEGIN RETURN set_config('app.k', tenant::text, true); END $$;

-- Runs statements that semicolons part, and undoes them. Returns their rows, and the error that ended them.
CREATE FUNCTION run_script(script text, settings jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    statement text;
    result record;
    results text[];
BEGIN
    PERFORM set_config(key, value, true) FROM jsonb_each_text(settings);
    FOREACH statement IN ARRAY string_to_array(script, '; ') LOOP
        IF statement ~ '^(SELECT|FETCH|WITH)|RETURNING' THEN
            FOR result IN EXECUTE statement LOOP
                results := results || result::text;
            END LOOP;
        ELSE
            EXECUTE statement;
        END IF;
    END LOOP;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN OTHERS THEN
    RETURN concat_ws(' ', array_to_string(results, ' '), nullif(SQLSTATE, 'UNDO0'));
END $$;

-- Compares each line of a block with stock's sequential scan: streamed, filling the cache, and resident.
CREATE FUNCTION check_scripts(scripts text, uses_device boolean DEFAULT true) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    script text;
    stock text;
    mark jsonb;
    wrong text;
BEGIN
    FOR script IN SELECT lines(scripts) LOOP
        stock := run_script(script, '{"pg_gpu.enabled": "off", "enable_bitmapscan": "off"}');
        mark := counters();
        SELECT min(ours) INTO wrong
        FROM unnest('{off, on, on}'::text[]) cache, run_script(script, jsonb_build_object('pg_gpu.enable_cache', cache)) ours
        WHERE ours <> stock;
        RETURN NEXT CASE WHEN wrong IS NOT NULL THEN 'FAILED, ' || left(wrong, 200) || ' instead of'
                         WHEN uses_device AND NOT offloaded_since(mark) THEN 'FAILED, not offloaded' ELSE 'ok' END
                    || ': ' || left(stock, 100);
    END LOOP;
END $$;

-- Between a cursor's fetches.
SELECT check_scripts($$
    DECLARE c CURSOR FOR SELECT id FROM events WHERE k = current_setting('app.k')::int; FETCH 2 c; SET app.k = '2'; FETCH 2 c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE k = tenant(); FETCH 2 c; FETCH 1 c; SET app.k = '2'; FETCH 2 c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE k = tenant_by_query(); FETCH 2 c; SET app.k = '2'; FETCH 2 c; FETCH 1 c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE k = tenant(); SET app.k = '3'; FETCH 2 c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE k = tenant() + (SELECT 1); FETCH 2 c; SET app.k = '3'; FETCH 2 c
    DECLARE c SCROLL CURSOR FOR SELECT id FROM events WHERE k = tenant(); FETCH 3 c; SET app.k = '2'; FETCH PRIOR c; SET app.k = '3'; FETCH 2 c
    DECLARE c SCROLL CURSOR FOR SELECT id FROM events WHERE k = tenant(); MOVE ALL c; SET app.k = '2'; FETCH PRIOR c; FETCH FIRST c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE extract(hour FROM ts) = 5 AND k % 6 = 0; FETCH 1 c; SET TimeZone = 'Asia/Tokyo'; FETCH 2 c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE ts >= date '2024-03-01'; FETCH 1 c; SET TimeZone = 'America/Lima'; FETCH 2 c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE (ts AT TIME ZONE 'IST')::time = '12:00'; FETCH 1 c; SET timezone_abbreviations = 'India'; FETCH 2 c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE ts::date = (current_setting('app.k') || '/2/2024')::date; FETCH 1 c; SET DateStyle = 'DMY'; FETCH 1 c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE k = length(current_schema); FETCH 2 c; SET search_path = public, test; FETCH 2 c
    DECLARE c CURSOR FOR SELECT e.id FROM events e JOIN events f ON f.id = e.k WHERE e.k = tenant() AND f.id < 9; FETCH 2 c; SET app.k = '2'; FETCH 2 c
    DECLARE c CURSOR FOR SELECT n, (SELECT count(*) FROM events WHERE ts::date = '2024-01-01' AND k >= n) FROM generate_series(0, 3) n; FETCH 1 c; SET TimeZone = 'Asia/Tokyo'; FETCH 1 c
$$);

-- The new value raises an error, but only if a row is left to reach it.
SELECT check_scripts($$
    DECLARE c CURSOR FOR SELECT id FROM events WHERE k = current_setting('app.k')::int; FETCH 1 c; SET app.k = 'x'; FETCH 1 c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE k = tenant(); FETCH 1 c; SET app.k = 'x'; FETCH 1 c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE k = tenant_by_query(); FETCH 1 c; SET app.k = 'x'; FETCH 1 c
    DECLARE c CURSOR FOR SELECT id FROM events WHERE id < 2 AND k = tenant(); FETCH 1 c; SET app.k = 'x'; FETCH 1 c
    DECLARE c SCROLL CURSOR FOR SELECT id FROM events WHERE id < 2 AND k = tenant_by_query(); FETCH 1 c; SET app.k = 'x'; FETCH 1 c; SET app.k = '1'; FETCH FIRST c
$$);

-- Within a query: by a subquery, the target list, a later clause, a trigger or an aggregate's function.
CREATE TABLE copies (id int);
CREATE FUNCTION on_copy() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM switch_to(NEW.id % 7); RETURN NEW; END';
CREATE TRIGGER on_copy BEFORE INSERT ON copies FOR EACH ROW EXECUTE FUNCTION on_copy();
CREATE FUNCTION add_and_switch(total int, id int) RETURNS int LANGUAGE sql RETURN total + id + 0 * switch_to(id % 7);
CREATE AGGREGATE switching_sum(int) (sfunc = add_and_switch, stype = int, initcond = 0);
SELECT check_scripts($$
    SELECT min(id), count(*) FROM events WHERE st <> (SELECT set_config('app.k', '7', true)) AND k = current_setting('app.k')::int
    SET app.k = '50'; SELECT id FROM events WHERE st <> (SELECT set_config('app.k', '7', true)) AND k = current_setting('app.k')::int
    SELECT min(id), count(*) FROM events WHERE ts::date = '2024-03-01' AND st <> (SELECT set_config('TimeZone', 'Asia/Tokyo', true))
    SELECT count(*), sum(id) FROM events WHERE k = tenant() AND (id < 9000 OR k > (SELECT switch_to(7) * 0))
    SELECT sum(CASE WHEN id > 9000 THEN (SELECT switch_to(7)) ELSE id END) FROM events WHERE k = tenant()
    SELECT id, (SELECT switch_to(7)) FROM events WHERE k = tenant() ORDER BY id DESC LIMIT 2
$$, false);
SELECT check_scripts($$
    SELECT id, (SELECT switch_to(7)) FROM events WHERE k = tenant()
    SELECT id, CASE WHEN id > 300 THEN set_config('app.k', '7', true) END FROM events WHERE k = current_setting('app.k')::int
    SELECT id, switch_to(id % 7) FROM events WHERE k = tenant()
    SELECT id, set_config('TimeZone', 'Etc/GMT+' || id % 5, true) FROM events WHERE ts::time = '12:00'
    SELECT id FROM events WHERE k = current_setting('app.k')::int AND switch_to(id % 7) > 0
    WITH hit AS MATERIALIZED (SELECT id FROM events WHERE k = tenant()) SELECT id, switch_to(id % 7) FROM hit
    INSERT INTO copies SELECT id FROM events WHERE k = tenant() RETURNING id
    SELECT switching_sum(id) FROM events WHERE k = tenant()
$$);
SELECT offloaded, reason
FROM gpu_explain($$SELECT id FROM events WHERE id > 5 AND k = tenant() + (SELECT switch_to(7))$$);

-- A few changes cost a new start each, and then the scan stays on the host. Without any, it never starts again.
SELECT figure(query, 'Setting Changes'), figure(query, 'Rows Rechecked')
FROM lines($$
    SELECT id, on_host(id) FROM events WHERE k = current_setting('app.k')::int AND ts < now()
    SELECT id, switch_to(7) FROM events WHERE k = current_setting('app.k')::int
    SELECT id, switch_to(id % 7) FROM events WHERE k = current_setting('app.k')::int
$$) query;

-- A partition that was started early, and pages that a BRIN index ruled out by the old value.
CREATE TABLE parts (LIKE events) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF parts FOR VALUES FROM (0) TO (200);
CREATE TABLE late PARTITION OF parts FOR VALUES FROM (200) TO (600);
INSERT INTO parts SELECT * FROM events WHERE id < 600;
CREATE TABLE ranged AS TABLE events;
CREATE INDEX ON ranged USING brin (id) WITH (pages_per_range = 1);
VACUUM ANALYZE parts, ranged;
SELECT check_scripts($$
    DECLARE c CURSOR FOR SELECT id FROM parts WHERE k = current_setting('app.k')::int; FETCH 2 c; SET app.k = '2'; FETCH ALL c
    SET cursor_tuple_fraction = 1; DECLARE c CURSOR FOR SELECT id FROM ranged WHERE id < 300 * tenant() AND k = 5; FETCH 2 c; SET app.k = '3'; FETCH ALL c
$$);
SELECT figure('SELECT id FROM ranged WHERE id < 300 * tenant() AND k = 5', 'Pages Skipped by Index',
              '{"pg_gpu.enable_cache": "off"}') > 0;

-- Policies, by a setting and by the role.
CREATE ROLE regress_settings_a;
CREATE ROLE regress_settings_b;
GRANT SELECT ON events TO PUBLIC;
ALTER TABLE events ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON events USING (k = current_setting('app.k')::int OR (k > 97 AND owner = current_user::text COLLATE "default"));
SELECT check_scripts($$
    SET ROLE regress_settings_a; DECLARE c CURSOR FOR SELECT id, k FROM events; FETCH 1 c; SET app.k = '2'; FETCH 3 c
    SET ROLE regress_settings_a; DECLARE c CURSOR FOR SELECT id, k FROM events; FETCH 2 c; SET ROLE regress_settings_b; FETCH 3 c
$$);
DROP ROLE regress_settings_a, regress_settings_b;

-- statement_timestamp() is stable too.
BEGIN;
DECLARE c CURSOR FOR SELECT k = extract(microseconds FROM statement_timestamp()) % 100 FROM events
WHERE k = extract(microseconds FROM statement_timestamp()) % 100;
FETCH 1 c;
FETCH 1 c;
FETCH 1 c;
COMMIT;
