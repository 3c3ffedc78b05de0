-- A table that is partitioned over servers which each run pg_gpu. Run it on the coordinator, which needs no GPU:
--
--   psql -v shards='[{"host": "a", "port": "5432"}, {"host": "b", "port": "5432"}]' -v rows=1000000 -f examples/shards.sql
--
-- Each object has postgres_fdw's options for one server, on which examples/shard.sql must have been run. The
-- superuser who runs this must be able to log in there under the same name, by trust or the coordinator's password file.
\set ON_ERROR_STOP on
CREATE EXTENSION postgres_fdw;
CREATE TABLE readings (sensor int, taken_at timestamptz, value numeric(8, 2), note text) PARTITION BY HASH (sensor);

SELECT format('CREATE SERVER shard_%s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (%s, async_capable ''true'',
               fetch_size ''10000'', batch_size ''1000'')',
              n, (SELECT string_agg(format('%I %L', key, value), ', ') FROM json_each_text(options))),
       format('CREATE USER MAPPING FOR CURRENT_USER SERVER shard_%s OPTIONS (user %L)', n, current_user),
       format('CREATE FOREIGN TABLE readings_%s PARTITION OF readings FOR VALUES WITH (MODULUS %s, REMAINDER %s)
               SERVER shard_%1$s OPTIONS (table_name ''readings'')', n, count(*) OVER (), n - 1)
FROM json_array_elements(:'shards') WITH ORDINALITY AS shards (options, n) \gexec

INSERT INTO readings
SELECT i % 1000, timestamptz '2025-01-01 00:00+00' + i * interval '1 second', (hashint4(i) & 65535) / 100.0, md5(i::text)
FROM generate_series(1, :rows) i;
ANALYZE readings;

-- With this, a query that groups by the partition key sends its aggregates to the shards.
SELECT format('ALTER DATABASE %I SET enable_partitionwise_aggregate = on', current_database()) \gexec
