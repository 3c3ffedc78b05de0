-- DuckDB prints a boolean as a word, where psql prints a letter.
-- name: first_errors
SELECT * REPLACE (left(is_reload::text, 1) AS is_reload, left(is_robot::text, 1) AS is_robot) FROM views WHERE url LIKE '%/video/%' AND status = 500 ORDER BY seen_at, view_id LIMIT 10;
