-- In LIKE, "_" is one character of the database's encoding, and a match starts on a character boundary.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\set home :DBNAME
\set scratch :DBNAME _encoding

-- One byte a character, with bytes that UTF-8 would read as a sequence.
CREATE DATABASE :"scratch" TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C';
\connect :scratch
\i :srcdir/sql/include/prologue.sql
CREATE TABLE words AS SELECT unnest('{a, é, Ã©, éa, aé©, ©©©}'::text[]) AS t;
SELECT check_filters('words', $$
    t = 'é'
    t LIKE '_'
    t LIKE '__'
    t LIKE '%©'
    t LIKE '%_©%'
$$);
\connect :home
DROP DATABASE :"scratch";

-- The bytes of "あい" (a4 a2 a4 a4) hold those of "△" (a2 a4).
CREATE DATABASE :"scratch" TEMPLATE template0 ENCODING 'EUC_JP' LOCALE 'C';
\connect :scratch
\i :srcdir/sql/include/prologue.sql
CREATE TABLE words AS SELECT unnest('{a, あ, あい, △, a△}'::text[]) AS t;
SELECT check_filter('words', $$t = 'あ'$$);
SELECT check_filters('words', $$
    t LIKE '_'
    t LIKE '__'
    t LIKE '%△%'
$$, 'anywhere');
\connect :home
DROP DATABASE :"scratch";
