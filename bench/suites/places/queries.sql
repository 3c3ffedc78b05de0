-- One query a line, each under its name.
-- name: within_reach
SELECT count(*) FROM places WHERE ST_DWithin(location, 'POINT(2.3522 48.8566)', 100000);
-- name: in_polygon
SELECT count(*) FROM places WHERE ST_Contains((SELECT border FROM countries WHERE id = 1), point);
-- name: by_region
SELECT regions.id, count(*) FROM places JOIN regions ON ST_Contains(border, point) WHERE places.id % 20 = 0 GROUP BY 1 ORDER BY 1;
