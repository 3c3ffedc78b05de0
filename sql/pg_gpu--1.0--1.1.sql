\echo Use "ALTER EXTENSION pg_gpu UPDATE TO '1.1'" to load this file. \quit

-- A function's columns cannot change, and users' objects may depend on pg_stat_get_gpu().
CREATE FUNCTION pg_stat_get_gpu_queries()
RETURNS TABLE (device_id integer, queries bigint, query_fallbacks bigint, query_bytes bigint, memory_limit bigint)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE OR REPLACE VIEW pg_stat_gpu AS SELECT * FROM pg_stat_get_gpu() JOIN pg_stat_get_gpu_queries() USING (device_id);
