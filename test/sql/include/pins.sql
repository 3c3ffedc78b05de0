\set ECHO none
-- pinned_pages(): how many of a table's pages are pinned now. Create the table with autovacuum off.
CREATE EXTENSION pg_buffercache SCHEMA test;
CREATE FUNCTION pinned_pages(rel regclass) RETURNS bigint LANGUAGE sql AS $$
    SELECT count(*) FROM pg_buffercache
    WHERE relfilenode = pg_relation_filenode(rel) AND relforknumber = 0 AND pinning_backends > 0
      AND reldatabase = (SELECT oid FROM pg_database WHERE datname = current_database())
$$;
\set ECHO all
