-- The cases of joins and subqueries; see cases.sql.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/case_runner.sql

\set offloads true
\set case count_bug
:run_case
\set case join_fan_out
:run_case
\set case join_filter_keeps_rows
:run_case
\set case join_filter_key_types
:run_case
\set case not_in_nulls
:run_case
\set case outer_on_and_where
:run_case
\set case semi_anti_residual
:run_case
\set case shared_ctes
:run_case
