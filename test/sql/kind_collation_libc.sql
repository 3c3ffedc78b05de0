-- Order under the C library's collations is decided on the device. Without en_US this is skipped: kind_collation_libc_1.out.
SET client_min_messages = warning;
DO $$ BEGIN CREATE COLLATION public.english (provider = libc, locale = 'en_US.UTF-8'); EXCEPTION WHEN OTHERS THEN END $$;
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'english') AS skip \gset
\if :skip
\quit
\endif
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
ALTER COLLATION public.english SET SCHEMA test;
\set collation english
\i :srcdir/sql/ops_shared/alphabet.sql
