-- Another extension's function is known by its membership and version. Without pg_trgm this is skipped: kind_extensions_1.out.
SELECT NOT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'pg_trgm') AS skip \gset
\if :skip
\quit
\endif
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/dice.sql
CREATE TABLE words AS SELECT id, md5(id::text) AS word FROM generate_series(1, 1000) id;
CREATE SCHEMA elsewhere;
CREATE EXTENSION pg_trgm SCHEMA elsewhere VERSION '1.5';
SELECT check_filter('words', $$elsewhere.similarity(word, 'c4ca') > 0.1$$);

-- Neither the name nor the code makes a function the extension's.
CREATE FUNCTION similarity(text, text) RETURNS float4 IMMUTABLE STRICT LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE FUNCTION twin(text, text) RETURNS float4 IMMUTABLE STRICT LANGUAGE c AS '$libdir/pg_trgm', 'similarity';
SELECT check_filters('words', $$
    similarity(word, 'c4ca') > 0.1
    twin(word, 'c4ca') > 0.1
$$, 'stock');
ALTER FUNCTION elsewhere.similarity RENAME TO likeness;
SELECT check_filter('words', $$elsewhere.likeness(word, 'c4ca') > 0.1$$);

-- Plans notice what becomes of the extension.
PREPARE alike AS SELECT count(*) FROM words WHERE elsewhere.likeness(word, 'c4ca') > 0.1;
CREATE VIEW is_offloaded AS SELECT explained('EXECUTE alike', 'COSTS off') ~ 'GpuScan';
TABLE is_offloaded;
ALTER EXTENSION pg_trgm DROP FUNCTION elsewhere.likeness;
TABLE is_offloaded;
ALTER EXTENSION pg_trgm ADD FUNCTION elsewhere.likeness;
TABLE is_offloaded;

-- No real update leads to a version that is not known, so the catalog is made to say that this one has.
BEGIN;
ALTER EXTENSION pg_trgm UPDATE TO '1.6';
UPDATE pg_extension SET extversion = '2.0' WHERE extname = 'pg_trgm';
TABLE is_offloaded;
SELECT reasons($$SELECT id FROM words WHERE elsewhere.likeness(word, 'c4ca') > 0.1$$);
EXECUTE alike;
ROLLBACK;
TABLE is_offloaded;

SET client_min_messages = warning;
DROP SCHEMA elsewhere CASCADE;
CREATE SCHEMA elsewhere;
CREATE FUNCTION elsewhere.likeness(text, text) RETURNS float4 IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
EXECUTE alike;
DROP SCHEMA elsewhere CASCADE;
