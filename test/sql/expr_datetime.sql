-- Comparisons of date, timestamp and timestamptz, within and across the types.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE moments AS
SELECT value::date AS d, value::timestamp AS ts, value::timestamp AT TIME ZONE 'UTC' AS tz
FROM unnest('{NULL, -infinity, infinity, 4713-01-01 BC, 1969-12-31 23:59:59.999999, 1999-12-31 23:59:59.999999,
              2000-01-01, 2000-01-01 00:00:00.000001, 2023-03-12 02:30, 2023-03-12 07:30, 2023-11-05 01:30,
              2023-11-05 05:30, 2023-11-05 04:00, 294276-12-31 23:59:59.999999}'::text[]) value;
INSERT INTO moments (d) VALUES ('294277-01-01'), ('5874897-12-31');
CREATE TABLE pairs AS SELECT l.*, r.d AS rd, r.ts AS rts, r.tz AS rtz FROM moments l, moments r;

SELECT summary(check_filter('pairs', format(form, op)))
FROM unnest('{d %s rd, ts %s rts, tz %s rtz}'::text[]) form, comparisons() op;
SELECT summary(check_filter('pairs', format(form, op), 'offloaded'))
FROM unnest('{d %s rts, ts %s rd}'::text[]) form, comparisons() op;
SELECT check_filters('moments', $$
    d >= '2000-01-01'
    d < 'infinity'
    d BETWEEN '1969-12-31' AND '2023-03-12'
    d IN ('2000-01-01', '-infinity')
    ts > '2000-01-01'
    ts >= date '2000-01-01'
    tz = '2023-11-05 01:30-04'
    tz < now() - interval '1 day'
    d < current_date
$$);
SELECT check_filter('moments', $$d < date '1999-01-01' + interval '1 year 1 second'$$, 'offloaded');

-- Against timestamptz the session's zone matters, and it skips and repeats an hour on these dates.
SET timezone = 'America/New_York';
SELECT summary(check_filter('pairs', format(form, op), 'anywhere'))
FROM unnest(ARRAY['d %s rtz', 'tz %s rd', 'ts %s rtz', 'tz %s rts', $$ts %s timestamptz '2023-11-05 01:30-04'$$,
                  $$tz %s timestamp '2023-03-12 02:30'$$, $$tz %s date '2023-11-05'$$]) form, comparisons() op;

-- A cached plan follows the zone.
PREPARE at_midnight AS SELECT ts FROM moments WHERE tz = '2023-11-05'::date::timestamptz;
EXECUTE at_midnight;
SET timezone = 'Etc/GMT+0';
EXECUTE at_midnight;
SELECT check_placement('EXECUTE at_midnight');
