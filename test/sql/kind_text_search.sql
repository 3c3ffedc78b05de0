-- tsvector @@ tsquery is decided on the device.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/dice.sql
\i :srcdir/sql/include/whole.sql
SET pg_gpu.enable_query = off;

CREATE TABLE texts (id serial, words tsvector, wanted tsquery);
INSERT INTO texts (words) VALUES (NULL), (''), ('a'), ('a b'), ('a:1 b'), ('a:1A b:2B'), ('b:1 a:2'), ('a:1 b:3 c:2'),
    ('ab:1 abc:2 b:3'), ('é:1 日本:2'), ('a:16382 b:16383'), (to_tsvector('english', 'The fat cats sat on the mats'));

SELECT check_filters('texts', $$
    words @@ 'a'
    'a & b'::tsquery @@ words
    words @@ 'a | é'
    words @@ '!a'
    words @@ 'ab:*'
    words @@ 'a:AB & b:B'
    words @@ 'é <-> 日本'
    words @@ 'a <2> b'
    words @@ '!c <-> b'
    words @@ phraseto_tsquery('english', 'cats sat on the mat')
    words @@ websearch_to_tsquery('english', '"fat cat" -dog or b')
    ts_match_vq(words, 'a <0> a')
$$);
SELECT check_filter('texts', 'words @@ (SELECT $$a$$::tsquery)', 'offloaded');
SET client_min_messages = warning;
SELECT check_truth('texts', $$words @@ ''$$);

-- Random queries on random documents, of which some lack positions for all or some of their words.
CREATE FUNCTION some_word() RETURNS text VOLATILE LANGUAGE sql RETURN one_of('a', 'b', 'c', 'ab', 'abc', 'ba');
CREATE FUNCTION some_query(depth int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN depth = 0 OR roll(5) = 0 THEN some_word() || one_of('', '', '', '', ':*', ':A', ':BD', ':*C')
                WHEN roll(5) = 0 THEN '!' || some_query(depth - 1)
                ELSE format('(%s %s %s)', some_query(depth - 1), one_of('&', '|', '|', '<->', '<->', '<2>', '<0>'),
                            some_query(depth - 1)) END;
END $$;
INSERT INTO texts (words)
SELECT (SELECT string_agg(some_word() || CASE WHEN n % 10 = 0 AND roll(3) = 0 THEN '' ELSE ':' || place || one_of('', 'A', 'B', 'C') END, ' ')
        FROM generate_series(1, 1 + n % 12) place)::tsvector
FROM generate_series(1, 400) n;
UPDATE texts SET words = CASE WHEN id % 25 = 0 THEN strip(words) ELSE words END, wanted = some_query(3)::tsquery;
SELECT summary(check_filter('texts', format('words @@ %L', some_query(1 + n % 4)), 'mostly decided')) FROM generate_series(1, 250) n;
SELECT summary(verdict) FROM check_truth('texts', 'words @@ wanted') verdict;
SELECT summary(check_filter('texts', format('%L::tsvector @@ wanted', words))) FROM texts WHERE id % 10 = 3;

-- Long documents, and words with more positions than the device has room for.
INSERT INTO texts (words)
SELECT to_tsvector('simple', string_agg('w' || roll(n * 2000), ' ')) FROM generate_series(1, 5) n, generate_series(1, 9000) GROUP BY n;
SELECT check_filters('texts', $$
    words @@ 'w17 & !w7018'
    words @@ 'w17:* <-> w19:*'
$$, 'mostly decided');
SELECT check_filter('texts', $$words @@ 'w:* <-> w1:*'$$, 'offloaded');

SELECT check_filter('texts', format('words @@ %L', 'a' || repeat(' | b', 63))) ~ '^ok';
SELECT reasons(format('SELECT id FROM texts WHERE words @@ %L', 'a' || repeat(' | b', 64)));

RESET pg_gpu.enable_query;
SELECT check_whole($$
    SELECT id % 3, count(*) FROM texts WHERE words @@ 'a <-> b' GROUP BY 1
    SELECT count(*) FILTER (WHERE words @@ 'w17'), count(words @@ wanted) FROM texts
    SELECT count(*) FROM texts a JOIN texts b ON a.id % 50 = b.id AND a.words @@ b.wanted
$$);
