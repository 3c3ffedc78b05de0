-- Starts a pgTAP test of the cache. Its tables must be made before this, since the test is one transaction.
\ir prologue.sql
\ir ../../sql/include/cache.sql
\set ECHO none
DO 'BEGIN PERFORM wait_for_older_writers(); END';
