-- q6, with its parameters drawn from TPC-H's ranges.
\set year random(1993, 1997)
\set discount random(2, 9)
\set quantity random(24, 25)
SELECT sum(l_extendedprice * l_discount) FROM lineitem
WHERE l_shipdate >= make_date(:year::int, 1, 1) AND l_shipdate < make_date(:year::int + 1, 1, 1)
  AND l_discount BETWEEN (:discount::int - 1) * 0.01 AND (:discount::int + 1) * 0.01 AND l_quantity < :quantity::int;
