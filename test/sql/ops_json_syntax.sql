-- SQL/JSON syntax stays on the host, or is remembered, beside clauses on the device.
-- Before PostgreSQL 17 this is skipped, which is ops_json_syntax_1.out.
SELECT current_setting('server_version_num')::int < 170000 AS skip \gset
\if :skip
\quit
\endif
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE events AS
SELECT id, jsonb_build_object('kind', id % 5) AS details, format('{"kind": %s}', id % 5) AS raw
FROM generate_series(1, 3000) id;
ANALYZE events;

SELECT check_filters('events', $$
    id > 100 AND json_value(details, '$.kind' RETURNING int) = 3
    id > 100 AND json_value(details, '$.none' RETURNING int DEFAULT length(current_user) * 0 + 4 ON EMPTY) = 4
    id > 100 AND json_exists(details, '$ ? (@.kind > $least)' PASSING (SELECT 2) AS least)
    id > 100 AND json_query(details, '$.kind' WITH WRAPPER) = '[2]'
    id > 100 AND json_object('a': id RETURNING jsonb) = '{"a": 200}'
    id > 100 AND json_array(id, (SELECT 1))::text = '[200, 1]'
    id > 100 AND json_serialize(raw) = '{"kind": 1}'
    id > 100 AND raw IS JSON OBJECT
    id = json_value((SELECT jsonb '[7]'), '$[0]' RETURNING int)
$$, 'offloaded');
SELECT check_query($$SELECT sum(json_value(details, '$.kind' RETURNING int)) FROM events WHERE id > 100$$);
