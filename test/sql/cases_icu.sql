-- The cases that need ICU; see cases.sql. Without ICU this is skipped, which is cases_icu_1.out.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'en-x-icu') AS skip \gset
\if :skip
\quit
\endif
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/case_runner.sql

\set offloads false
\set case collation_order
:run_case
\set offloads true
\set case nondeterministic_collation
:run_case
\set case mixed_join_keys
:run_case
\set case sort_collations
:run_case
