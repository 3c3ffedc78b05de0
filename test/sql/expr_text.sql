-- Equality and LIKE on text, varchar and char(n), with multibyte characters and both header sizes.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE words AS
SELECT word AS t, word::varchar(300) AS v, word::char(6) AS c
FROM unnest(ARRAY[NULL, '', ' ', 'a', 'a ', ' a', 'A', 'ab', 'abc', 'aab', 'abab', 'ababc', 'abcabd', 'a%c', 'a_c',
                  'a\c', 'ab\', '%', E'a\nc', 'é', 'aéc', 'éé', U&'e\0301', '日本語', 'a😀c', 'abcdefgh', 'abcdefgi',
                  repeat('a', 126), repeat('a', 127), repeat('a', 255) || 'b', repeat('é', 100)]) word;
CREATE TABLE pairs AS SELECT l.*, r.t AS rt, r.v AS rv, r.c AS rc FROM words l, words r;

SELECT summary(check_filter('pairs', format(form, op)))
FROM unnest('{t %s rt, t %s rv, v %s rv, c %s rc, c %s rv}'::text[]) form, unnest('{=,<>}'::text[]) op;
SELECT summary(check_filter('words', format('%s %s %L', col, op, word)))
FROM unnest('{t,v,c}'::text[]) col, unnest('{=,<>}'::text[]) op,
     unnest(ARRAY['', 'a', 'a ', 'é', 'abcdefgh', repeat('a', 127)]) word;
SELECT check_filters('words', $$
    t IN ('a', 'é', '', 'abcdefgi')
    v NOT IN ('a', 'ab')
    c IN ('a  ', '')
    t COLLATE "C" = 'A'
    c LIKE 'a'
    c LIKE 'a_____'
    c LIKE '% '
    v LIKE 'a%'
    t LIKE 'a#%c' ESCAPE '#'
    t LIKE 'a\c' ESCAPE ''
$$);

CREATE TABLE patterns AS
SELECT unnest(ARRAY['', '%', '%%', '_', '__', '___', '_%', '%_', '%_%_', '_%_', 'a', 'a%', '%a', '%a%', 'a%a', 'a_c',
                    'a%c', '%ab', '%abc', '%abd', '%ab%ab%', 'ab%bc', '%a_c%', '%a%_c', '%_b_', 'a\%c', 'a\_c', 'a\\c',
                    '%\\', '\a%', '%\%%', 'é', '%é', '_é', 'é_', '%é%c', '_本_', '%😀_', '%cdefgh', '%aaab',
                    repeat('a', 127), '%' || repeat('a', 127) || '%', repeat('_', 100), repeat('%a', 4) || '%c']) AS pattern;
SELECT summary(check_filter('words', format('t %s %L', op, pattern)))
FROM (TABLE patterns OFFSET 0) p, unnest('{LIKE, NOT LIKE}'::text[]) op;

-- A pattern that ends in its escape raises only if a row is matched that far.
SELECT check_filters('words', $$
    t LIKE 'ab\'
    t LIKE 'zz\'
    t LIKE '%\'
$$, 'anywhere');

SELECT check_filters('pairs', $$
    c = rt
    c::text = 'a'
    t::varchar(2) = 'ab'
    t::char(2) = rc
    rt NOT LIKE '%\\' AND t LIKE rt
    t LIKE ANY ('{a_, %c}')
    t COLLATE "C" < rt
$$, 'anywhere');
