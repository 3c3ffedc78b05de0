-- Replacing and extracting the matches of a regular expression gives PostgreSQL's choice of match and of groups.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/whole.sql

-- Every string of up to five of these characters, and some longer ones.
CREATE TABLE words AS
WITH RECURSIVE short (word) AS (
    SELECT '' UNION ALL SELECT word || letter FROM short, unnest(ARRAY['a', 'b', 'é', ' ']) letter WHERE length(word) < 5)
TABLE short
UNION ALL VALUES (NULL), (E'ab\nab\n'), ('AB ab'), ('https://www.example.org/a/b?c=d'), ('http://日本.test/'), ('www.example.org');

-- Compares the strings themselves with stock's, and checks that the device made them all.
CREATE FUNCTION check_strings(expression text) RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN whole_outcome(query) <> whole_outcome(query, '{"pg_gpu.enabled": "off"}') THEN 'FAILED, wrong: '
                WHEN course_of(top) <> 'whole' OR top::text ~ 'Host Call|Undecided' THEN 'FAILED, on the host: '
                ELSE 'ok: ' END || expression
    FROM format('SELECT word, max(%s COLLATE "C") FROM words GROUP BY 1', expression) query, top_node(query) top
$$;

SELECT summary(check_strings(format(call, pattern)))
FROM lines($$
        a
        a*
        a*?
        b+?é?
        ^a|b$
        \y
        \m(\w)(\w*)
        (a|ab)(b|é|bé)?
        (a*)(a|b)(.*)
        (a*?)(a+)(b*)
        (.*?)(b+)(.*?)
        (a)|(b)|(ab)
        (a)?(b)??(é)?
        (a*?)?b
        (a*)?(b)
        ((a)|(é+)) ?(b)?$
        (?:(a)|b)+
        (a|b){2,3}
        (a){0}b
        ([^ ]+) (.*)
        ()(a|)
        ^https?://(?:www\.)?([^/]+)/.*$
     $$) pattern,
     lines($$
        regexp_replace(word, %L, '')
        regexp_replace(word, %L, '<\&>', 'g')
        regexp_replace(word, %L, '\1')
        regexp_replace(word, %L, '[\3|\2|\1|\9]', 'gin')
        substring(word FROM %L)
        regexp_substr(word, %L)
     $$) call;

SELECT summary(check_strings(expression)) FROM lines($$
    regexp_replace(word, 'a', '\\1\\\1\0\x\')
    regexp_replace(word, '', '-', 'g')
    substring(word SIMILAR '%a#"b+#"%' ESCAPE '#')
$$) expression;

-- In a scan's clause, and with a search that takes too many steps.
SELECT check_filters('words', $$
    regexp_replace(word, '\s+', '', 'g') = 'abé'
    substring(word FROM '^(.)\s') IS NOT NULL
$$);
CREATE TABLE long AS SELECT repeat('a', n) || 'cb' AS word FROM generate_series(0, 600, 100) n;
SELECT check_whole($$SELECT DISTINCT regexp_replace(word, 'a*b', '!') FROM long$$);

-- What the device cannot do is a host call, and errors are PostgreSQL's.
SELECT check_whole($$
    SELECT DISTINCT regexp_replace(word, '(a|b)*é', '\1') FROM words
    SELECT DISTINCT regexp_replace(word, '(a)\1', '') FROM words
    SELECT DISTINCT regexp_replace(word, 'a', word) FROM words
$$);
SELECT check_whole($$
    SELECT DISTINCT regexp_replace(word, '(', '') FROM words
    SELECT DISTINCT regexp_replace(word, 'a', '', 'z') FROM words
    SELECT count(*) FROM words WHERE regexp_like(word, 'a', 'g')
$$, 'raises');
