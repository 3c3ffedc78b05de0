-- pg_trgm's similarity is computed on the device. Without that extension this is skipped: kind_trigrams_1.out.
SELECT NOT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'pg_trgm') AS skip \gset
\if :skip
\quit
\endif
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/dice.sql
\i :srcdir/sql/include/top_rows.sql
\i :srcdir/sql/include/whole.sql
SET pg_gpu.enable_query = off;
CREATE EXTENSION pg_trgm;

CREATE FUNCTION some_name(size int) RETURNS text VOLATILE LANGUAGE sql
RETURN some_of(size, 'a', 'a', 'n', 'n', 'A', 'N', 'e', '1', ' ', ' ', '-', '_', 'é', 'É', 'ж', 'Ж', '日', '😀');
CREATE TABLE people AS SELECT id, some_name(id % 20) AS name FROM generate_series(1, 600) id;
INSERT INTO people VALUES (0, NULL), (-1, 'Anna Nanne'), (-2, 'anna  nanne!'), (-3, 'Ann'), (-4, some_name(3000));

SELECT summary(verdict) FROM check_filters('people', $$
    name % 'anna nanne'
    'ANNA' % name
    NOT name % ''
    similarity(name, 'Anna Nanne') = 1
    similarity('éna жан', name) > 0.1
    name <-> 'nan' < 0.8
    (lower(name) || ' x') % 'ann x'
    name::varchar % 'anne'
$$) verdict;

-- Each similarity is stock's to the last bit.
CREATE TABLE answers AS
SELECT id, name, n, other, similarity(name, other) AS answer
FROM people, (SELECT n, some_name(n * n) FROM generate_series(1, 12) n) o (n, other);
SELECT summary(check_filter('answers', format('n = %s AND similarity(name, %L) = answer', n, other))) FROM answers WHERE id = 1;

-- The threshold is that of each run, and of each row.
PREPARE count_similar AS SELECT count(*) FROM people WHERE name % 'anna nanne';
SET pg_trgm.similarity_threshold = 1;
EXECUTE count_similar;
SET pg_trgm.similarity_threshold = 0;
EXECUTE count_similar;
SELECT summary(check_filter('people', $$name % 'anne'$$))
FROM unnest('{0.1, 0.125, 0.2, 0.20000001, 0.3333333, 0.33333335}'::text[]) limits,
     set_config('pg_trgm.similarity_threshold', limits, false);
BEGIN;
SET LOCAL pg_trgm.similarity_threshold = 0;
DECLARE similar_people CURSOR FOR SELECT id FROM people WHERE name % 'anna nanne';
FETCH 2 FROM similar_people;
SET LOCAL pg_trgm.similarity_threshold = 1;
FETCH ALL FROM similar_people;
COMMIT;
RESET pg_trgm.similarity_threshold;

SELECT summary(verdict) FROM check_top_rows($$
    SELECT id FROM people ORDER BY name <-> 'anna', id LIMIT 5
    SELECT id, similarity(name, 'anna') FROM people WHERE id > 9 ORDER BY 2 DESC, id LIMIT 5
$$) verdict;

-- A longer text is left to the host.
INSERT INTO people VALUES (-5, some_name(9000));
SELECT check_filter('people', $$similarity(name, 'anna') > 0.001$$, 'mostly decided') ~ '^ok';
SELECT reasons(format('SELECT id FROM people WHERE name %% %L', repeat('a', 8193)));
SELECT reasons('SELECT id FROM people WHERE name % id::text');

RESET pg_gpu.enable_query;
SELECT summary(verdict) FROM check_whole($$
    SELECT id % 3, count(*), max(similarity(name, 'anna')) FROM people WHERE name % 'ann' GROUP BY 1
    SELECT id FROM people ORDER BY name <-> 'anna', id LIMIT 5
$$) verdict;
