-- Kinds of fault that users have reported against other scan accelerators, one a file in cases/.
-- The expected output is stock PostgreSQL's, the same in each of a case's three passes.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/case_runner.sql

\set offloads true
\set case any_array_column
:run_case
\set case backward_fetch
:run_case
\set case case_guard
:run_case
\set case char_padding
:run_case
\set case date_vs_timestamp
:run_case
\set case dml_row_identity
:run_case
\set case false_runtime_constant
:run_case
\set case float_nan
:run_case
\set case inheritance_children
:run_case
\set case jsonb_element
:run_case
\set case null_parameter
:run_case
\set case numeric_specials
:run_case
\set case rescan_state
:run_case
\set case toast_equality
:run_case

-- These have no clause that must run on the device.
\set offloads false
\set case extract_units
:run_case
\set case interval_range_check
:run_case
\set case substring_edge
:run_case
\set case tablesample_ignored
:run_case
