-- Order under the collation that :collation names.
\i :srcdir/sql/include/dice.sql
\i :srcdir/sql/include/top_rows.sql
\i :srcdir/sql/include/whole.sql
SET pg_gpu.enable_query = off;
CREATE TABLE names (id serial, name text COLLATE :"collation", code char(8) COLLATE :"collation");
INSERT INTO names (name, code)
SELECT initcap(some_of(3 + roll(9), 'a', 'b', 'e', 'é', 'k', 'm', 'n', 'o', 'ö', 'r', 's', 'z')) || ' ' || n, left(md5(n::text), 6)
FROM generate_series(1, 3000) n;
INSERT INTO names (name) VALUES (NULL), (''), ('m'), ('M'), ('Mo');

SELECT summary(verdict) FROM check_filters('names', $$
    name < 'm'
    name >= 'Mo'
    'Éa' > name
    name BETWEEN 'ba' AND 'ko'
    code <= 'c5'
    name < code
    name > ALL ('{k, Sa}')
$$, 'mostly decided') verdict;
SELECT summary(verdict) FROM check_top_rows($$
    SELECT id FROM names ORDER BY name, id LIMIT 10
    SELECT id FROM names WHERE id % 2 = 0 ORDER BY name DESC NULLS LAST, id LIMIT 10 OFFSET 3
    SELECT code FROM names ORDER BY code LIMIT 1
$$) verdict;
SELECT figure('SELECT id FROM names ORDER BY name LIMIT 10', 'Actual Rows') < 300;

-- Strings that differ only in case, accents or punctuation, and letters that stand for two or join their neighbours.
CREATE FUNCTION some_string() RETURNS text VOLATILE LANGUAGE sql
RETURN some_of(roll(6), 'a', 'A', 'a', 'e', 'c', 'h', 'l', 's', 's', 't', 'z', '0', '9', ' ', '-', '_', '.', '$', 'é', 'Å', 'ß', 'æ',
               'œ', 'ł', '·', 'ı', 'İ', 'и', 'й', U&'\0301', U&'\0306', U&'\030A', U&'\00AD', E'\t', '日', 'ﬁ');
CREATE TABLE strings AS SELECT id, some_string() COLLATE :"collation" AS a, some_string() COLLATE :"collation" AS b FROM generate_series(1, 4000) id;
SELECT summary(verdict) FROM check_truth('strings', 'a < b', 'offloaded') verdict;
SELECT summary(check_filter('strings', format('a %s %L', one_of('<', '<=', '>', '>='), some_string()), 'anywhere'))
FROM generate_series(1, 25);
SELECT summary(verdict)
FROM generate_series(0, 6) n,
     check_top_rows(format('SELECT id FROM strings WHERE id %% 7 = %s ORDER BY a %s, id LIMIT %s', n, one_of('ASC', 'DESC'), 1 + n * n * 5)) verdict;

RESET pg_gpu.enable_query;
SELECT summary(verdict) FROM check_whole($$
    SELECT count(*) FROM names WHERE name < 'm'
    SELECT a < b, count(*) FROM strings GROUP BY 1
    SELECT a FROM strings ORDER BY a, id LIMIT 100
$$) verdict;
