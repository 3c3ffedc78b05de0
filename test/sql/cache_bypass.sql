-- The tables and transactions that neither fill nor use the cache, and the reason that EXPLAIN gives.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/cache.sql

CALL create_pages('items', 10);
CREATE UNLOGGED TABLE unlogged AS TABLE items;
CREATE TEMPORARY TABLE temporary AS TABLE items;
SELECT name, trace(format('SELECT * FROM %s WHERE k <> 3', name)), cached(name::regclass)
FROM unnest('{unlogged, temporary}'::text[]) name;
SELECT count(*) > 0 FROM pg_class WHERE relnatts + 0 > 0;
SELECT cached('pg_class');

\set scan 'SELECT trace(''SELECT * FROM items WHERE k <> 3'');'
\set bypasses 'BEGIN; LOCK items; :scan COMMIT; '
\set bypasses :bypasses 'BEGIN; SET LOCAL pg_gpu.enable_cache = off; :scan COMMIT; '
\set bypasses :bypasses 'BEGIN; SET LOCAL pg_gpu.cache_exclude = items; :scan COMMIT;'
:bypasses
SELECT cached('items');
SELECT load('items');
:bypasses

-- A weaker lock is no reason, and nor is an isolation level.
BEGIN ISOLATION LEVEL SERIALIZABLE;
LOCK items IN EXCLUSIVE MODE;
:scan
COMMIT;

-- What each list excludes.
CALL create_pages('"Odd, Name.d"', 1);
CREATE FUNCTION excluded_by(list text) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(name, ' and '), 'nothing') FROM unnest(ARRAY['items', '"Odd, Name.d"']) name
    WHERE trace(format('SELECT * FROM %s WHERE k <> 3', name),
                jsonb_build_object('pg_gpu.cache_exclude', replace(list, 'here', quote_ident(current_database()))))
          !~ '^(resident|not cached) '
$$;
SELECT list || ': ' || excluded_by(list) FROM lines($$
    items
    ITEMS
    "ITEMS"
    item
    test.items
    public.items
    here.test.items
    elsewhere.test.items
    "Odd, Name.d"
    missing , test."Odd, Name.d",items
$$) list;
