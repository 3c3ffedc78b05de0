-- Inserts views :first to :last of :rows, over 30 days. Six in a row are a session. A power of a uniform number skews
-- visitors, sites, pages and phrases: a few are very common, and most are rare.
INSERT INTO views
SELECT i, seen_at, seen_at::date, site, hashint8extended(visitor, 1), i / 6, hashint8(visitor / 2), (2000 * u2 ^ 3)::int,
       ('{US,IN,BR,DE,JP,GB,FR,ID,NG,MX,PL,SE}'::text[])[1 + floor(12 * u2 ^ 2)],
       ('{Chrome,Safari,Firefox,Edge,Opera,other}'::text[])[1 + floor(6 * ((visitor % 97) / 97.0) ^ 2)],
       CASE WHEN visitor % 9 = 0 THEN 'model ' || visitor % 163 ELSE '' END, 320 + visitor % 41 * 40, 480 + visitor % 23 * 40,
       'https://site' || site || '.example/' || ('{news,shop,video,forum,help,search}'::text[])[1 + page % 6] || '/' || to_hex(hashint8(page))
           || CASE WHEN page % 4 = 0 THEN '?from=mail&item=' || page ELSE '' END,
       ('{Latest,Cheap,Best,Free,Weather,Recipes,Football}'::text[])[1 + page / 3 % 7] || ' page ' || page / 3,
       CASE WHEN b % 5 = 0 THEN '' ELSE 'https://' || CASE WHEN b % 3 = 0 THEN 'www.' ELSE '' END || 'from' || (3000 * u4 ^ 4)::int
                                        || '.example/' || to_hex((:rows / 8 * u4 ^ 3)::int) END,
       CASE WHEN b % 8 = 1 THEN 1 + (b >> 8) % 12 ELSE 0 END,
       CASE WHEN b % 8 = 1 THEN ('{how to,buy,cheap,what is,best,map of,watch}'::text[])[1 + phrase % 7] || ' ' || to_hex(hashint8(phrase)) ELSE '' END,
       CASE WHEN b % 151 = 0 THEN 1 + (b >> 12) % 18 ELSE 0 END, CASE WHEN b % 53 = 0 THEN 404 WHEN b % 997 = 1 THEN 500 ELSE 200 END,
       300 + (b >> 20) % 90000, (20 + 8000 * u4 ^ 5)::int, b % 14 = 2, visitor % 50 = 7
FROM (SELECT *, timestamp '2024-07-01' + i * 2592000 / :rows * interval '1 second' AS seen_at, (:rows / 3 * u1 ^ 3)::bigint AS visitor,
             (6000 * (u1 * 4096 - floor(u1 * 4096)) ^ 6)::int AS site, (:rows / 3 * u3 ^ 3)::bigint AS page,
             (:rows / 5 * u4 ^ 2)::bigint AS phrase
      FROM (SELECT i, b, (a & 4294967295) / 4294967296::float8 AS u1, (a >> 32) / 2147483648::float8 AS u2,
                   (c & 4294967295) / 4294967296::float8 AS u3, (c >> 32) / 2147483648::float8 AS u4
            FROM (SELECT i, hashint8extended(i / 6, 11) & 9223372036854775807 AS a, hashint8extended(i, 12) & 9223372036854775807 AS b,
                         hashint8extended(i, 13) & 9223372036854775807 AS c
                  FROM (SELECT generate_series(:first::bigint, :last::bigint) AS i) numbers OFFSET 0) hashes OFFSET 0) uniform
      OFFSET 0) skewed;
