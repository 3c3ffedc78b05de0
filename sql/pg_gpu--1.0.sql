\echo Use "CREATE EXTENSION pg_gpu" to load this file. \quit

CREATE FUNCTION gpu_info(device integer DEFAULT NULL)
RETURNS TABLE (device_id integer, attribute text, value text)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION gpu_info(integer) IS 'the properties of each device, or of the one named';

CREATE FUNCTION gpu_probe(device integer DEFAULT NULL)
RETURNS TABLE (device_id integer, measure text, peer_id integer, bytes bigint, value double precision, unit text)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION gpu_probe(integer) IS 'measures the bandwidths and latencies of each device, or of the one named';
REVOKE ALL ON FUNCTION gpu_probe(integer) FROM PUBLIC;

CREATE FUNCTION gpu_explain(query text)
RETURNS TABLE (relation text, clause text, offloaded boolean, reason text)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT;
COMMENT ON FUNCTION gpu_explain(text) IS 'whether each scan clause of a query would be offloaded, and if not, why';

CREATE FUNCTION gpu_expressions()
RETURNS TABLE (kind text, function regprocedure, type regtype)
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu_expressions() IS 'the functions, comparisons and casts that can run on a device';

CREATE FUNCTION pg_stat_get_gpu()
RETURNS TABLE (
    device_id integer, name text, kind text, state text, service_pid integer,
    scans bigint, chunks bigint, rows_scanned bigint, rows_rechecked bigint,
    pages_streamed bigint, pages_in_place bigint, pages_resident bigint, fallbacks bigint,
    bytes_in bigint, bytes_out bigint, kernel_time double precision,
    memory_bytes bigint, cache_bytes bigint, cache_limit bigint, queue_depth integer, queue_bytes bigint,
    follower_lag bigint, restarts bigint, last_error text, stats_reset timestamptz)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE VIEW pg_stat_gpu AS SELECT * FROM pg_stat_get_gpu();
COMMENT ON VIEW pg_stat_gpu IS 'the state of each device and the work that it has done';
GRANT SELECT ON pg_stat_gpu TO PUBLIC;

CREATE FUNCTION pg_stat_gpu_reset() RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION pg_stat_gpu_reset() IS 'sets the counters of pg_stat_gpu to zero';
REVOKE ALL ON FUNCTION pg_stat_gpu_reset() FROM PUBLIC;

CREATE FUNCTION gpu_cache_load(relation regclass, columns name[] DEFAULT NULL) RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;
COMMENT ON FUNCTION gpu_cache_load(regclass, name[]) IS 'puts columns of a table on the devices; returns the pages resident';

CREATE FUNCTION gpu_cache_drop(relation regclass) RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE STRICT;
COMMENT ON FUNCTION gpu_cache_drop(regclass) IS 'takes a table off the devices';

CREATE FUNCTION pg_stat_get_gpu_cache()
RETURNS TABLE (
    datname name, relid oid, relation regclass, device_id integer, columns name[],
    bytes bigint, segments bigint, pages_resident bigint, pages_stale bigint)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;

CREATE VIEW pg_stat_gpu_cache AS SELECT * FROM pg_stat_get_gpu_cache();
COMMENT ON VIEW pg_stat_gpu_cache IS 'what each device holds of each table';
GRANT SELECT ON pg_stat_gpu_cache TO PUBLIC;

-- Restoring a dump must work on a server that does not preload the library, so this only warns.
DO $$
BEGIN
    PERFORM FROM pg_stat_get_gpu();
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    RAISE WARNING 'pg_gpu is not preloaded, so no query will use it'
        USING HINT = 'Add pg_gpu to shared_preload_libraries in postgresql.conf and restart the server.';
END
$$;
