-- One query a line, each under its name.
-- name: distance
SELECT count(*) FROM events WHERE 2 * 6371 * asin(sqrt(power(sin(radians(latitude - 48.8566) / 2), 2) + cos(radians(48.8566)) * cos(radians(latitude)) * power(sin(radians(longitude - 2.3522) / 2), 2))) < 100;
-- name: time_zone
SELECT count(*) FROM events WHERE extract(hour FROM occurred_at AT TIME ZONE 'America/New_York') = 3 AND extract(day FROM occurred_at AT TIME ZONE 'America/New_York') = 10;
-- name: ilike
SELECT count(*) FROM events WHERE url ILIKE '%/checkout/%ref=777%';
-- name: jsonb
SELECT count(*) FROM events WHERE properties ->> 'os' = 'linux' AND (properties ->> 'ms')::int > 99800;
