CREATE EXTENSION IF NOT EXISTS vector SCHEMA public;
CREATE TABLE embeddings (id int NOT NULL, category int, embedding vector(768));

CREATE FUNCTION draw(number bigint, seed int) RETURNS bigint IMMUTABLE PARALLEL SAFE LANGUAGE sql
RETURN hashint8extended(number, seed) & 9223372036854775807;

CREATE FUNCTION noise(first int, last int) RETURNS float4[] IMMUTABLE PARALLEL SAFE LANGUAGE sql
AS 'SELECT array_agg((draw(i, 0) % 2000001 - 1000000)::float4 / 20000000) FROM generate_series(first, last) i';

-- A vector is the sum of runs of these numbers.
CREATE TABLE stock_of_numbers AS SELECT noise(1, 400000) AS numbers;

-- What is searched for: near the middle of a cluster, and in no row.
CREATE TABLE questions AS SELECT 1 AS id, noise(7 * 300 + 1, 7 * 300 + 768)::vector + noise(500001, 500768)::vector AS embedding;
