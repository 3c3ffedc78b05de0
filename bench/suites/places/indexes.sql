CREATE INDEX place_points ON places USING gist (point);
CREATE INDEX place_locations ON places USING gist (location);
