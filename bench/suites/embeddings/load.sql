-- Inserts rows :first to :last. Each is its cluster's middle, plus the product of two runs of noise.
WITH pieces AS MATERIALIZED (
    SELECT numbers[:] AS numbers, array_fill(30::float4, ARRAY[768])::vector AS scale FROM stock_of_numbers)
INSERT INTO embeddings
SELECT i, draw(i, 4) % 10,
       numbers[middle : middle + 767]::vector + numbers[a : a + 767]::vector * numbers[b : b + 767]::vector * scale
FROM pieces, (SELECT i, 1 + 300 * (draw(i, 1) % 1000)::int AS middle, 1 + (draw(i, 2) % 399000)::int AS a,
                     1 + (draw(i, 3) % 399000)::int AS b
              FROM generate_series(:first, :last) i) places;
