-- ILIKE, case and regular expressions are decided on the device in an ICU database.
-- Without ICU this is skipped, which is ops_matching_icu_1.out.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'en-x-icu') AS skip \gset
\if :skip
\quit
\endif
\getenv srcdir PG_ABS_SRCDIR
\set home :DBNAME
\set scratch :DBNAME _matching

CREATE DATABASE :"scratch" TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C' LOCALE_PROVIDER icu ICU_LOCALE 'en-US';
\connect :scratch
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/matching.sql
SELECT check_filter('people', $$name ILIKE 'émile%'$$);

-- Case that changes a string's length, or depends on the neighbours or the language, need only be right.
CREATE TABLE words AS SELECT unnest('{Straße, ΟΔΟΣ, ΣΑΣ, İz, Iz, ız, iz, ǅ, ﬁn}'::text[]) AS word;
SELECT check_filters('words', $$
    upper(word) IN ('STRASSE', 'FIN')
    lower(word) IN ('οδος', 'σας')
    word ILIKE '%ς'
    word ILIKE '_z'
    lower(word COLLATE "tr-x-icu") = 'ız'
    word COLLATE "tr-x-icu" ILIKE 'i%'
    word ~* '^i'
    word < 'j'
$$, 'anywhere');

-- A branch of UNION ALL is sorted by the collation of the whole, and not by its own.
CREATE TABLE bytewise AS SELECT id, (chr(65 + id % 25 + id % 2 * 32) || id) COLLATE "C" AS word FROM generate_series(1, 3000) id;
SELECT check_query($$
    SELECT word FROM bytewise UNION ALL SELECT word COLLATE "en-x-icu" FROM words ORDER BY 1 LIMIT 100
$$, 'anywhere');
\connect :home
DROP DATABASE :"scratch";

-- Greek drops accents by their neighbours, in an encoding of its own too.
CREATE DATABASE :"scratch" TEMPLATE template0 ENCODING 'ISO_8859_7' LOCALE 'C';
\connect :scratch
\i :srcdir/sql/include/prologue.sql
CREATE TABLE words AS SELECT unnest('{άι, ή, άλφα, beta}'::text[]) COLLATE "el-x-icu" AS word;
ALTER TABLE words ADD raised text COLLATE "el-x-icu";
UPDATE words SET raised = upper(word);
SELECT check_filter('words', 'upper(word) = raised', 'offloaded');
\connect :home
DROP DATABASE :"scratch";
