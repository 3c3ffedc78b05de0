-- Bit operators, rounding, numeric division and mathematical functions are decided on the device.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/orders.sql

SELECT check_filters('orders', $$
    quantity & 5::int2 = 4
    id | 6 = 15
    account # 255 < 50000000
    ~id > -10
    id << 3 = 80
    account >> 20 = 9
    abs(quantity - 25) < 3
    abs(total) < 10
    abs(latitude) > 55
    sign(total) = -1
    sign(latitude) = 1
    round(total) = 29
    round(total, 1) > 940.5
    round(total, -2) = 300
    trunc(total) = total
    trunc(total * discount, 1) > 80
    ceil(total / 100) = 3
    floor(total / 100) = -1
    round(latitude) = 10
    trunc(longitude) = -20
    ceil(weight) = 50
    floor(latitude / 10) = 2
    total / 3 > 300
    total / (quantity + 1) < 0.5
    total * discount / (1 - discount) > 90
    total % 10 < 1
    mod(total, 0.25) = 0
    total::numeric(6, 1) = 29.2
    sqrt(weight) > 10
    radians(longitude) > 3
    degrees(latitude) < -3000
$$);

-- A quotient has the scale that PostgreSQL gives it, which shows in its last digit.
SELECT check_filters('orders', $$
    total / 3 * 3 = total
    total / 7 * 7 > total
    id::numeric / 3 = 0.33333333333333333333
    id::numeric / 3 = 3.3333333333333333
$$);

-- The device's library may differ in the last bits, so only a comparison that is too near to call is rechecked.
SELECT check_filters('orders', $$
    power(latitude, 2) + longitude ^ 2 < 900
    power(weight, 1.5) > 900
    exp(latitude / 20) > 10
    ln(weight + 1) < 2
    log(weight + 1) > 1.9
    sin(latitude) > 0.9
    cos(radians(latitude)) < 0.6
    tan(latitude) > 5
    asin(latitude / 60) > 1
    acos(latitude / 60) > 2.5
    atan(longitude) < 0
    atan2(latitude, longitude) > 3
$$, 'mostly decided');
SELECT check_filter('orders', format('sin(latitude) %s (SELECT sin(latitude) FROM orders o WHERE id = 77)', op), 'mostly decided')
FROM comparisons() op;

-- Great-circle distance, by the law of cosines and by the haversine.
SELECT check_filter('orders', $$6371 * acos(LEAST(1, cos(radians(48.85)) * cos(radians(latitude))
    * cos(radians(longitude) - radians(2.35)) + sin(radians(48.85)) * sin(radians(latitude)))) < 3000$$, 'mostly decided');
SELECT check_filter('orders', $$2 * 6371 * asin(sqrt(power(sin(radians(latitude - 48.85) / 2), 2)
    + cos(radians(48.85)) * cos(radians(latitude)) * power(sin(radians(longitude - 2.35) / 2), 2))) < 3000$$, 'mostly decided');

-- An argument outside a function's domain raises as in stock.
SELECT check_filters('orders', $$
    sqrt(latitude) > 1
    ln(quantity) > 1
    acos(latitude) > 1
    exp(longitude * 10) > 1
    power(latitude, 0.5) > 1
    total / quantity > 1
    total % discount > 1
$$, 'offloaded');
