CREATE EXTENSION IF NOT EXISTS postgis SCHEMA public;
CREATE TABLE places (id int NOT NULL, point geometry(Point, 4326), location geography(Point, 4326));

-- A polygon with a ragged edge.
CREATE FUNCTION outline(x float8, y float8, radius float8, vertices int) RETURNS geometry
IMMUTABLE PARALLEL SAFE LANGUAGE sql AS $$
    SELECT ST_SetSRID(ST_MakePolygon(ST_MakeLine(ST_MakePoint(x + reach * cos(angle), y + reach * sin(angle)) ORDER BY i)), 4326)
    FROM (SELECT i, 2 * pi() * (i % vertices) / vertices AS angle,
                 radius * (0.9 + 0.1 * (hashint4(i % vertices) / 2147483648.0)) AS reach
          FROM generate_series(0, vertices) i) corners
$$;

CREATE TABLE regions AS
SELECT i AS id, outline(-10 + i % 10 * 4, 35 + i / 10 * 4, 2, 100)::geometry(Polygon, 4326) AS border
FROM generate_series(0, 49) i;
CREATE TABLE countries AS SELECT 1 AS id, outline(10, 10, 40, 1000) AS border;
