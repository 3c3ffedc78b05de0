-- The cases of grouping and aggregates; see cases.sql.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/case_runner.sql

\set offloads true
\set case aggregate_filter
:run_case
\set case cache_after_writes
:run_case
\set case empty_and_null_groups
:run_case
\set case float_sum_range
:run_case
\set case minmax_specials
:run_case
\set case numeric_sums
:run_case
\set case several_distincts
:run_case
\set case unselected_group_keys
:run_case
