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
\connect :home
DROP DATABASE :"scratch";
