-- Queries that run only when named, and so stay out of the mean of the eleven.
-- name: by_part
SELECT count(*), sum(lines * l_partkey), sum(quantity * l_partkey), max(quantity) FROM (SELECT l_partkey, count(*) AS lines, sum(l_quantity) AS quantity FROM lineitem GROUP BY l_partkey) parts;
-- name: low_suppliers
SELECT count(*), sum(l_suppkey), sum(l_partkey) FROM lineitem WHERE l_suppkey <= 100 AND l_partkey > 0;
-- name: q6_clauses
SELECT count(*) FROM lineitem WHERE l_shipdate >= date '1994-01-01' AND l_shipdate < date '1994-01-01' + interval '1 year' AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24;
-- name: big_orders
SELECT l_orderkey, sum(l_quantity) FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > 197;
