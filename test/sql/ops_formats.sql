-- to_char, age, md5, concat_ws, width_bucket and the casts of uuids, dates and enums are decided on the device.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/check_values.sql

SET TimeZone = 'America/New_York';
SET DateStyle = 'ISO';
CREATE TYPE mood AS ENUM ('sad', 'so so', 'Glad', '');
CREATE TABLE things AS
SELECT id, CASE WHEN id > 2 THEN timestamptz '1998-12-27 00:00+00' + id * interval '8 days 7:13:29.00107' ELSE ('{infinity}'::timestamptz[])[id] END AS at,
       timestamp '2000-01-31 12:00' + id % 61 * interval '29 days 5 hours' AS since, nullif(repeat('é', id % 70), 'é') AS word, md5(id::text)::uuid AS key,
       (enum_range(NULL::mood))[id % 5] AS mood, (id - 300) / 8.0 AS amount, to_jsonb(array_fill(1, ARRAY[id % 4])) AS list
FROM generate_series(1, 600) id;

CALL check_values('things', $$
    to_char(at, 'YYYY-MM-DD"T"HH24:MI:SS.US')
    to_char(at, 'Day, FMDD Month yy hh12:mi:ss.MS am')
    to_char(at, 'FMDay FMmonth FMMONTH Dy DY dy Mon MON mon DAY day PM fmHH')
    to_char(since, 'IYYY-"W"IW-ID Q WW W D DDD FMDDD FMMM FMMS FMUS FMYY FMSS FMIW 年')
    to_char(since::date, 'YYYYMMDD')
    age(since, '2001-03-30 13:00')
    age('2002-10-27 01:30-05', since::timestamptz)
    md5(word)
    md5(id::text || word)
    concat_ws(', ', word, id, NULL, mood, since::date, key)
    concat_ws(word, 'a', nullif(id % 2, 0), '')
    concat_ws('-', word)
    width_bucket(amount, -10, 20.5, 7)
    width_bucket(amount, 16, -16, 8)
    width_bucket(amount::float8, -8, 8, 16)
    width_bucket(amount::float8, 32, 0, id)
    jsonb_array_length(list)
    key::text
    upper(key::text)::uuid
    replace(key::text, '-', '')::uuid
    mood::text
    mood::text::mood
    since::date::text
    to_char(since, 'YYYY-MM-DD')::date
$$);

-- An interval's fields, and not only its length.
SELECT check_filters('things', $$
    extract(day FROM age(since, '2001-03-30 13:00')) = 3
    extract(month FROM age(since::timestamptz, '2002-10-27 01:30-05')) = -4
$$);
SELECT check_filters('things', $$
    to_char(at, 'DDth') = '01st'
    to_char(at, 'SSSS') = '0'
    to_char(at, 'TMMonth') = 'May'
    to_char(at, word) = ''
$$, 'stock');
SELECT check_filters('things', $$
    ('2023-02-' || id % 3 + 27)::date > '2023-02-27'
    word::uuid = key
    word::mood = mood
    width_bucket(amount, 1, 1, 5) = 0
    jsonb_array_length(list -> 0) = 1
$$, 'offloaded');

-- An open scan follows DateStyle.
BEGIN;
DECLARE dates CURSOR FOR SELECT id FROM things WHERE since::date::text LIKE '2000-01-%';
FETCH 1 FROM dates;
SET LOCAL DateStyle = 'German';
FETCH ALL FROM dates;
COMMIT;
