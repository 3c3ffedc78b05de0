-- ILIKE, case and regular expressions are decided on the device in a database with libc's en_US.UTF-8.
-- Without that locale this is skipped, which is ops_matching_libc_1.out.
DO $$
BEGIN
    CREATE COLLATION pg_temp.english (locale = 'en_US.UTF-8');
EXCEPTION WHEN invalid_parameter_value THEN
    NULL;
END $$;
SELECT to_regcollation('pg_temp.english') IS NULL AS skip \gset
\if :skip
\quit
\endif
\getenv srcdir PG_ABS_SRCDIR
\set home :DBNAME
\set scratch :DBNAME _matching

CREATE DATABASE :"scratch" TEMPLATE template0 ENCODING 'UTF8' LOCALE 'en_US.UTF-8';
\connect :scratch
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/matching.sql
SELECT check_filter('people', $$name ILIKE 'émile%'$$);
SELECT check_filter('people', $$name < 'f'$$, 'anywhere');
\connect :home
DROP DATABASE :"scratch";
