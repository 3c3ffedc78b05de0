-- The host ranks the keys whose order the device does not know: text in a linguistic collation, and other types.
-- Without ICU this is skipped, which is query_collations_1.out.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'en-x-icu') AS skip \gset
\if :skip
\quit
\endif
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/whole.sql

CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE people AS
SELECT id, id % 7 AS team, (('{ann, Ann, Åsa, bob, Bob, _x, Zoë, zoe, NULL}'::text[])[id % 9 + 1] || id % 331) COLLATE "en-x-icu" AS name,
       jsonb_build_object('a', (id % 5)::numeric(3, 1)) AS doc, ARRAY[id % 3, nullif(id % 4, 0)] AS pair, ('10.0.' || id % 12 || '.0/24')::cidr AS net
FROM generate_series(1, 6000) id;
ANALYZE people;

SELECT check_whole($$
    SELECT id FROM people ORDER BY name, id
    SELECT id FROM people ORDER BY name DESC NULLS LAST, id LIMIT 25
    SELECT id FROM people ORDER BY id / 4, name, id LIMIT 25
    SELECT id FROM people ORDER BY name COLLATE caseless, id DESC LIMIT 3
    SELECT min(name), max(name), max(upper(name) COLLATE "C") FROM people
    SELECT team, min(name), max(name), percentile_disc(0.5) WITHIN GROUP (ORDER BY name), mode() WITHIN GROUP (ORDER BY name) FROM people GROUP BY 1
    SELECT id % 2000, min(left(name, 3)), max(name) FILTER (WHERE team = 1) FROM people GROUP BY 1
    SELECT name, count(*) FROM people GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10
    SELECT count(*), min(id) FROM people GROUP BY name COLLATE caseless
    SELECT team, count(DISTINCT name COLLATE caseless), count(DISTINCT doc) FROM people GROUP BY 1
    SELECT DISTINCT ON (team) team, id FROM people ORDER BY team, name DESC, id
    SELECT id, rank() OVER (PARTITION BY pair ORDER BY name), max(name) OVER (ORDER BY id ROWS 3 PRECEDING) FROM people
    SELECT doc, pair, net, count(*) FROM people GROUP BY 1, 2, 3 ORDER BY 3, 2 DESC, 1
    SELECT count(*) FROM people WHERE name < 'B' AND greatest(name, 'b') = 'b'
$$);

-- Of many distinct strings, the device orders those in ASCII as far as case does not decide, if the collation allows.
CREATE TABLE links AS
SELECT id, id % 5 AS site, CASE WHEN id % 997 > 0 THEN
       ('{http://a.org/, HTTP://A.org/, http://a-org/, http://chata/, http://cz/, http://d/, "http:// ", _, 9, 10}'::text[])[id % 10 + 1]
       || CASE WHEN id % 89 = 0 THEN 'Á' ELSE '' END || translate(md5((id / 2)::text)::char(7), 'abcdef', 'aAhcZ.') END AS url
FROM generate_series(1, 36000) id;
INSERT INTO links VALUES (0, 1, E'\t'), (-1, 2, 'ž'), (-2, 3, '');
ANALYZE links;
CREATE COLLATION numbers (provider = icu, locale = 'und-u-kn');
CREATE COLLATION letters (provider = icu, locale = 'und-u-ka-shifted');
SELECT summary(check_course(format(query, name))) || ': ' || name
FROM unnest('{en-x-icu, caseless, cs-x-icu, numbers, letters}'::text[]) name,
     lines($$
        SELECT id FROM links ORDER BY url COLLATE %I, id
        SELECT id FROM links ORDER BY url::char(30) COLLATE %I DESC NULLS LAST, id LIMIT 700
        SELECT site, lower(min(url COLLATE %1$I) COLLATE "C"), lower(max(url COLLATE %1$I) COLLATE "C") FROM links WHERE id > 0 GROUP BY 1
     $$) query
GROUP BY name ORDER BY name;
