-- Inserts rows :first to :last.
INSERT INTO places
SELECT i, point, point::geography
FROM (SELECT i, ST_Point((a % 36000000)::float8 / 100000 - 180, ((a >> 30) % 13000000)::float8 / 100000 - 60, 4326) AS point
      FROM (SELECT i, hashint8extended(i, 4) & 9223372036854775807 AS a
            FROM (SELECT generate_series(:first, :last) AS i) numbers OFFSET 0) hashes OFFSET 0) points;
