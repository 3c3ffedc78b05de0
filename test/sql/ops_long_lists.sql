-- Lists of 100,000 values are decided on the device, written out or as an array parameter.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/orders.sql
\i :srcdir/sql/ops_shared/prepared.sql

-- Every third value, so that a third of the rows match.
CREATE FUNCTION members(value text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    list text[];
BEGIN
    EXECUTE format('SELECT array_agg((%s)::text) FROM generate_series(3, 300000, 3) id', value) INTO list;
    RETURN list;
END $$;

-- Stock searches an array parameter from end to end for each row, so the table is cut short.
DELETE FROM orders WHERE id > 90;
SELECT name || ': ' || check_prepared(format('SELECT id FROM orders WHERE %s = ANY ($1)', name), quote_literal(members(value)))
FROM (VALUES ('account', 'id * 1000003::int8'), ('digits', 'id'), ('token', 'md5(id::text)')) v (name, value);
SELECT check_prepared('SELECT id FROM orders WHERE id <> ALL ($1)', quote_literal(members('id')));
SELECT check_prepared('SELECT id FROM orders WHERE (id = ANY ($1)) IS NULL', quote_literal(members('nullif(id, 30)')));

SELECT check_query(format('SELECT id FROM orders WHERE id IN (%s)', array_to_string(members('id'), ',')));
SELECT check_query(format('SELECT id FROM orders WHERE total <> ALL (%L)', members('id / 100.0')));

-- The zone's table is made once for the whole list. Made for each date, it would take this past the timeout.
SET TimeZone = 'Europe/London';
SELECT array_agg(date '2000-01-01' + i) AS days FROM generate_series(1, 200000) i \gset
SET statement_timeout = '2s';
SELECT count(*) FROM orders WHERE date_trunc('day', placed_at) = ANY (:'days'::date[]);
RESET statement_timeout;
