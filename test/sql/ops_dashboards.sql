-- Filters in the shapes that dashboards and ORMs emit are decided on the device, with bind parameters too.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/orders.sql
\i :srcdir/sql/ops_shared/prepared.sql

SELECT check_filters('orders', $$
    placed_at >= now() - interval '1000 years' AND placed_at < '2024-02-01'
    placed_at::date BETWEEN '2024-03-09' AND '2024-03-11'
    CAST(shipped_at AS date) > CURRENT_DATE - 365000
    date_trunc('day', placed_at) < date_trunc('month', CURRENT_TIMESTAMP) + interval '1000 years'
    (placed_at AT TIME ZONE 'Europe/Berlin')::date = '2024-10-27'::date
    extract(isodow FROM placed_at)::int BETWEEN 1 AND 5 AND extract(hour FROM placed_at)::int BETWEEN 9 AND 17
    CAST(total AS double precision) / CAST(NULLIF(quantity, 0) AS double precision) > 100
    round(100.0 * discount / NULLIF(total, 0), 2) > 0.1
    quantity::bigint = 7::bigint
    city::text = ANY (ARRAY['Oslo'::varchar, 'Lima'::varchar]::text[])
    COALESCE(trim(city), '') <> '' AND NOT (region = 3 AND region IS NOT NULL)
    1 = 1 AND (CASE WHEN is_gift THEN 1 ELSE 0 END) = 1
$$);

SELECT check_prepared('SELECT id FROM orders WHERE ' || clause, arguments) || ': ' || clause
FROM (VALUES
    ($$UPPER(email::text) LIKE UPPER($1)$$, $$'%example.org'$$),
    ($$UPPER(city::text) = UPPER($1)$$, $$'oslo'$$),
    ($$lower(email) LIKE '%' || lower($1) || '%' ESCAPE '/'$$, $$'ANN'$$),
    ($$email ILIKE concat('%', $1::text, '%')$$, $$'dave.3'$$),
    ($$email::text ~* $1$$, $$'^bob\.\d@'$$),
    ($$$1::int IS NULL OR region = $1$$, $$NULL$$),
    ($$$1::int IS NULL OR region = $1$$, $$4$$),
    ($$($1::text IS NULL OR city = $1) AND ($2::date IS NULL OR due_on >= $2)$$, $$NULL, '2024-12-01'$$),
    ($$region = COALESCE($1, region)$$, $$NULL$$),
    ($$status = $1 AND id IN ($2, $3, $4)$$, $$'paid', 1, 2, 5$$),
    ($$token = ANY ($1)$$, $$'{c4ca4238a0b923820dcc509a6f75849b}'$$),
    ($$placed_at > now() - $1::interval$$, $$'1000 years'$$),
    ($$placed_at < $1::timestamptz + make_interval(days => $2)$$, $$'2024-01-01', 7$$),
    ($$date_trunc($1, placed_at AT TIME ZONE $2) = $3$$, $$'month', 'Asia/Tokyo', '2024-05-01'$$),
    ($$(placed_at, id) < ($1, $2)$$, $$'2024-01-10', 20$$),
    ($$details ->> $1::text = $2$$, $$'kind', 'web'$$),
    ($$details @> $1$$, $$'{"coupon": "SPRING"}'$$),
    ($$(details #>> $1)::int >= $2$$, $$'{device, version}', 4$$),
    ($$tags && $1$$, $$'{sale}'$$),
    ($$client << $1$$, $$'10.1.0.0/16'$$)) v (clause, arguments);
