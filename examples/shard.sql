-- One shard of examples/shards.sql. Run it on a server that preloads pg_gpu.
CREATE EXTENSION IF NOT EXISTS pg_gpu;
CREATE TABLE readings (sensor int, taken_at timestamptz, value numeric(8, 2), note text);
