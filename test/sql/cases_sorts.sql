-- The cases of sorts and windows; see cases.sql.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/case_runner.sql

\set offloads true
\set case top_rows_nulls
:run_case
\set case window_frames
:run_case
