-- A row of sales is one line of a receipt. The dimensions grow with :rows, except for the seven years of days.
CREATE TABLE days AS
SELECT day - date '2018-01-01' AS day_id, day, extract(year FROM day)::int AS year, extract(month FROM day)::int AS month,
       extract(week FROM day)::int AS week, to_char(day, 'Dy') AS weekday
FROM (SELECT date '2018-01-01' + n AS day FROM generate_series(0, 2556) n) calendar;

CREATE TABLE shops AS
SELECT n AS shop_id, 'zone ' || h % 5 AS shop_zone, 'county ' || h % 25 AS shop_county, 'town ' || h % 250 AS shop_town
FROM (SELECT n, hashint8extended(n, 6) & 2147483647 AS h FROM generate_series(1, :rows / 3000 + 100) n) hashes;

CREATE TABLE shoppers AS
SELECT n AS shopper_id, 'zone ' || h % 5 AS home_zone, 'county ' || h % 25 AS home_county, 'town ' || h % 250 AS home_town
FROM (SELECT n, hashint8extended(n, 7) & 2147483647 AS h FROM generate_series(1, :rows / 200 + 100) n) hashes;

CREATE TABLE products AS
SELECT n AS product_id, 'department ' || h % 5 AS department, 'aisle ' || h % 25 AS aisle, 'brand ' || h % 1000 AS brand
FROM (SELECT n, hashint8extended(n, 8) & 2147483647 AS h FROM generate_series(1, :rows / 75 + 100) n) hashes;

CREATE TABLE sales (
    receipt bigint NOT NULL, day_id int NOT NULL, shop_id int NOT NULL, shopper_id int NOT NULL, product_id int NOT NULL,
    units int NOT NULL, percent_off int NOT NULL, paid numeric(12,2) NOT NULL, cost numeric(12,2) NOT NULL);
