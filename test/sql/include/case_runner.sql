\set ECHO none
-- Defines :run_case, which runs cases/:case.sql: set-up, a line "-- queries", then statements, some of
-- which raise. They run before VACUUM (streamed) and twice after it (filling the cache, then resident).
-- If :offloads is true, the device must take part in each pass, and find resident pages in the last.
-- These are variables, not included files, because psql would put a file's path into each error.
\set VERBOSITY terse
RESET pg_gpu.enable_query;

CREATE FUNCTION for_each_table(command text) RETURNS SETOF text LANGUAGE sql
AS $$ SELECT format(command, tablename) FROM pg_tables WHERE schemaname = 'test' $$;

\set load '\\set ECHO none \\set file :srcdir/sql/cases/:case.sql '
\set load :load '\\set setup `sed \'/^-- queries$/,$d\' :\'file\'` '
\set load :load '\\set queries `sed \'1,/^-- queries$/d\' :\'file\'` \\\\ :setup'

\set pass 'SELECT counters() AS mark \\gset \\set ECHO queries \\\\ :queries \\set ECHO none \\\\ '
\set pass :pass 'SELECT \'FAILED, not offloaded\' '
\set pass :pass 'WHERE counted(:\'mark\', \'fallbacks\') > 0 OR :offloads AND NOT offloaded_since(:\'mark\');'

\set run_case ':load SET pg_gpu.enable_cache = off; \\echo -- streamed \\\\ :pass RESET pg_gpu.enable_cache; '
\set run_case :run_case 'SELECT for_each_table(\'VACUUM %I\') \\gexec \\\\ '
\set run_case :run_case 'DO \'BEGIN PERFORM wait_for_older_writers(); END\'; '
\set run_case :run_case '\\echo -- filling the cache \\\\ :pass \\echo -- resident \\\\ :pass '
\set run_case :run_case 'SELECT \'FAILED, not resident\' WHERE :offloads AND counted(:\'mark\', \'pages_resident\') = 0; '
\set run_case :run_case 'SET client_min_messages = warning; '
\set run_case :run_case 'SELECT for_each_table(\'DROP TABLE IF EXISTS %I CASCADE\') \\gexec \\\\ '
\set run_case :run_case 'RESET client_min_messages; \\set ECHO all'
\set ECHO all
