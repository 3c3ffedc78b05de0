\echo Use "ALTER EXTENSION pg_gpu UPDATE TO '1.1'" to load this file. \quit

-- Version 1.1 has the same objects as 1.0.
