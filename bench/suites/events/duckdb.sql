-- DuckDB's ->> binds less tightly than AND.
-- name: jsonb
SELECT count(*) FROM events WHERE (properties ->> 'os') = 'linux' AND (properties ->> 'ms')::int > 99800;
