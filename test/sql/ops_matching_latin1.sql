-- ILIKE, case and regular expressions are decided on the device in a database with one byte a character.
\getenv srcdir PG_ABS_SRCDIR
\set home :DBNAME
\set scratch :DBNAME _matching

CREATE DATABASE :"scratch" TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C';
\connect :scratch
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/matching.sql
SELECT check_filters('people', $$
    length(name) = 5
    substr(name, 3, 1) = 'ë'
    name ~ '^.[à-ÿ]'
    name > 'Zz'
$$);
\connect :home
DROP DATABASE :"scratch";
