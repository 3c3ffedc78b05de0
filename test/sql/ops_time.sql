-- Time arithmetic, fields, truncation and zones are decided on the device, across daylight-saving changes too.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/orders.sql

SELECT check_filters('orders', $$
    slot BETWEEN '09:00' AND '10:30'
    slot + interval '2 hours' < '03:00'
    slot - time '12:00' > interval '11 hours'
    delay > '2 months 10 days'
    delay + delay < '5 days'
    -delay > '-36 hours'
    delay * 2 > '5 months'
    due_on + 30 > '2025-01-15'
    due_on - date '2024-01-01' < 10
    due_on + slot < '2024-01-05 12:00'
    due_on + interval '1 month' = '2024-02-29'
    due_on > shipped_at
    due_on <= placed_at
    shipped_at + delay > '2025-01-01'
    shipped_at - placed_at > '3 days'
    shipped_at::date >= due_on
    shipped_at::time < slot
    extract(year FROM due_on) = 2024
    extract(dow FROM due_on) IN (0, 6)
    extract(week FROM shipped_at) = 1
    extract(second FROM placed_at) = 13.25
    extract(epoch FROM placed_at) < 1705000000
    extract(hour FROM slot) = 3
    extract(day FROM delay) > 17
    extract(epoch FROM shipped_at - placed_at) / 3600 > 70
    date_part('quarter', shipped_at) = 2
    date_part('doy', due_on) = 61
    date_part('epoch', delay) < 100000
    date_trunc('month', shipped_at) = '2024-02-01'
    date_trunc('week', shipped_at) = '2024-12-30'
    date_bin('15 minutes', shipped_at, '2024-01-01') = date_trunc('hour', shipped_at)
    date_bin('7 days', placed_at, '2024-06-03 00:00+00') = '2024-03-04 00:00+00'
    to_timestamp(1704067200 + id * 3600) < '2024-01-03 00:00+00'
    to_timestamp(latitude * 1000) > '1970-01-01 12:00+00'
    placed_at AT TIME ZONE 'UTC' < '2024-01-05'
    placed_at AT TIME ZONE 'PST' < '2024-01-05'
    extract(hour FROM placed_at AT TIME ZONE 'Asia/Kathmandu') = 9
    shipped_at AT TIME ZONE 'Europe/London' > placed_at + interval '70 hours'
$$);

-- Every quarter of an hour around each zone's changes in 2024. Skipped and repeated local times are among them.
CREATE TABLE moments AS
SELECT row_number() OVER ()::int AS id, wall, wall AT TIME ZONE 'UTC' AS instant
FROM unnest('{2024-03-10, 2024-11-03, 2024-03-31, 2024-10-27, 2024-04-07, 2024-10-06}'::timestamp[]) day,
     generate_series(day - interval '26 hours', day + interval '26 hours', '15 minutes') wall;

-- Stores stock's values, and has the device find them again.
CREATE PROCEDURE check_zone(zone text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('TimeZone', zone, false);
    CREATE TABLE answers AS
    SELECT *, wall::timestamptz AS as_instant, instant::timestamp AS as_wall, date_trunc('day', instant) AS midnight,
           instant + interval '1 day' AS tomorrow
    FROM moments;
    COMMIT;
    RAISE INFO '%: %', zone, (SELECT summary(check_filters) FROM check_filters('answers', format($q$
        wall::timestamptz = as_instant
        wall = as_instant
        instant::timestamp = as_wall
        instant::date = as_wall::date
        extract(hour FROM instant) = extract(hour FROM as_wall)
        date_trunc('day', instant) = midnight
        instant + interval '1 day' = tomorrow
        wall AT TIME ZONE %1$L = as_instant
        instant AT TIME ZONE %1$L = as_wall
        date_trunc('day', instant, %1$L) = midnight
    $q$, zone)));
    DROP TABLE answers;
END $$;
CALL check_zone('America/New_York');
CALL check_zone('Europe/London');
CALL check_zone('Australia/Lord_Howe');
CALL check_zone('UTC');

-- A prepared plan follows the session's zone.
PREPARE morning AS SELECT min(id) FROM orders WHERE extract(hour FROM placed_at) = 9;
EXECUTE morning;
SET TimeZone = 'Asia/Tokyo';
EXECUTE morning;
SELECT check_placement('EXECUTE morning');

-- Daylight saving time that ends at the instant at which it begins again.
SET TimeZone = 'EST5EDT,0/0,J365/25';
CREATE TABLE new_year AS
SELECT id, timestamp '2023-12-30' + id * interval '15 minutes' AS wall FROM generate_series(1, 500) id;
ALTER TABLE new_year ADD instant timestamptz, ADD back timestamp;
UPDATE new_year SET instant = wall, back = wall::timestamptz;
SELECT check_filters('new_year', $$
    wall::timestamptz = instant
    instant::timestamp = back
$$, 'offloaded');
