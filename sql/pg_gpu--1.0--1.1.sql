\echo Use "ALTER EXTENSION pg_gpu UPDATE TO '1.1'" to load this file. \quit

-- A function's columns cannot change, and users' objects may depend on pg_stat_get_gpu().
CREATE FUNCTION pg_stat_get_gpu_queries()
RETURNS TABLE (
    device_id integer, queries bigint, query_fallbacks bigint, query_bytes bigint, memory_limit bigint,
    queries_running bigint, queries_waiting bigint,
    host_memory_bytes bigint, host_memory_limit bigint, host_cache_bytes bigint, host_cache_limit bigint)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE OR REPLACE VIEW pg_stat_gpu AS SELECT * FROM pg_stat_get_gpu() JOIN pg_stat_get_gpu_queries() USING (device_id);

CREATE FUNCTION pg_stat_get_gpu_holdings()
RETURNS TABLE (
    datname name, relid oid, relation regclass, device_id integer, columns name[],
    bytes bigint, segments bigint, pages_resident bigint, pages_stale bigint, host_bytes bigint, pinned boolean)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;

CREATE OR REPLACE VIEW pg_stat_gpu_cache AS SELECT * FROM pg_stat_get_gpu_holdings();
