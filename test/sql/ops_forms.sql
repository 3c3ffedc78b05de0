-- NULLIF, GREATEST, IS DISTINCT FROM, boolean tests, rows, domains and generated columns are decided on the device.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/orders.sql

SELECT check_filters('orders', $$
    NULLIF(quantity, 7) IS NULL
    total / NULLIF(quantity, 0) > 100
    NULLIF(city, 'Oslo') = 'oslo'
    GREATEST(quantity, region, 10) = 12
    LEAST(total, quantity * 10) < 20
    GREATEST(placed_at, shipped_at) < '2024-03-01'
    region IS DISTINCT FROM 3
    region IS NOT DISTINCT FROM NULLIF(quantity, 41)
    city IS DISTINCT FROM 'Lima'
    is_gift IS TRUE
    is_gift IS NOT TRUE
    is_gift IS FALSE
    is_gift IS NOT FALSE
    is_gift IS UNKNOWN
    (region > 6) IS NOT UNKNOWN
    (region, id) > (11, 500)
    (due_on, quantity, id) <= ('2024-01-10', 21, 400)
    (region, quantity) <> (1, 7)
    (region, status) IN ((1, 'paid'), (2, 'new'))
    (region, is_gift) IS DISTINCT FROM (NULL, true)
$$);

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN small_positive AS positive CHECK (VALUE < 2000);
CREATE DOMAIN address AS varchar(40);
CREATE TABLE declared (id small_positive, email address, total numeric(12, 2),
                       taxed numeric GENERATED ALWAYS AS (total * 1.2) STORED);
INSERT INTO declared SELECT id, email, total FROM orders;
SELECT check_filters('declared', $$
    id + 1 BETWEEN 10 AND 19
    id IN (1, 2, 3)
    email ILIKE 'ann%'
    taxed > 1000
$$);

-- A cast to a domain must still check its constraint.
SELECT check_filter('orders', 'quantity::positive > 5', 'anywhere');
