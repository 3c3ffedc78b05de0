-- ILIKE, case and regular expressions are decided on the device under the collation C.
\getenv srcdir PG_ABS_SRCDIR
\set home :DBNAME
\set scratch :DBNAME _matching

CREATE DATABASE :"scratch" TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C';
\connect :scratch
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/matching.sql
-- Only ASCII has case here, and order is bytewise.
SELECT check_filters('people', $$
    name ILIKE 'émile%'
    upper(name) LIKE 'JOSé%'
    name > 'Zz'
$$);
\connect :home
DROP DATABASE :"scratch";
