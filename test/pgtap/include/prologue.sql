-- Starts a pgTAP test: the helpers that pg_regress uses too, ready devices, and serial scans.
-- The test ends with ROLLBACK, and so leaves the database as it was.
BEGIN;
\ir ../../sql/include/helpers.sql
DO 'BEGIN PERFORM wait_for_devices(); END';
SET max_parallel_workers_per_gather = 0;
