\echo Use "CREATE EXTENSION pg_gpu" to load this file. \quit

CREATE FUNCTION gpu_info(device integer DEFAULT NULL)
RETURNS TABLE (device_id integer, attribute text, value text)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE;
COMMENT ON FUNCTION gpu_info(integer) IS 'the properties of each device, or of the one named';

CREATE FUNCTION pg_stat_get_gpu()
RETURNS TABLE (
    device_id integer, name text, kind text, state text, service_pid integer,
    chunks bigint, rows_scanned bigint, rows_rechecked bigint,
    pages_streamed bigint, pages_in_place bigint, pages_resident bigint, fallbacks bigint,
    queue_depth integer, restarts bigint, last_error text)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE VIEW pg_stat_gpu AS SELECT * FROM pg_stat_get_gpu();
COMMENT ON VIEW pg_stat_gpu IS 'the state of each device and the work that it has done';
GRANT SELECT ON pg_stat_gpu TO PUBLIC;

-- Restoring a dump must work on a server that does not preload the library, so this only warns.
DO $$
BEGIN
    PERFORM FROM pg_stat_get_gpu();
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    RAISE WARNING 'pg_gpu is not preloaded, so no query will use it'
        USING HINT = 'Add pg_gpu to shared_preload_libraries in postgresql.conf and restart the server.';
END
$$;
