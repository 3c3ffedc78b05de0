\set ECHO none
-- Starts each pg_regress test in an empty schema with the helpers, so that any test can run alone.
-- Scans are forced, serial, and in chunks so small that every table has several. Whole queries are off unless a test
-- turns them on.
SET client_min_messages = warning;
DROP SCHEMA IF EXISTS test CASCADE;
CREATE SCHEMA test;
GRANT USAGE ON SCHEMA test TO PUBLIC;
SET search_path = test, public;
CREATE EXTENSION IF NOT EXISTS pg_gpu SCHEMA public;
\ir helpers.sql
DO 'BEGIN PERFORM wait_for_devices(); END';
RESET client_min_messages;

SET client_encoding = 'UTF8';
SET synchronize_seqscans = off;
SET max_parallel_workers_per_gather = 0;
SET pg_gpu.force = on;
SET pg_gpu.enable_query = off;
SET pg_gpu.chunk_size = '32kB';
\pset format unaligned
\pset tuples_only on
\set ECHO all
