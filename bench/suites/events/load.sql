-- Inserts rows :first to :last of the :rows that span 2024: psql -v first=1 -v last=1000 -v rows=1000 -f load.sql
-- URLs and documents seldom repeat, so that no dictionary can stand in for the operator under test.
INSERT INTO events
SELECT i, to_timestamp(1704067200 + (i - 1) * (31622400::float8 / :rows)),
       (a % 13000000)::float8 / 100000 - 60, ((a >> 26) % 36000000)::float8 / 100000 - 180,
       (ARRAY['https://example.com/Search/','https://example.com/products/','https://example.com/Checkout/',
              'https://example.org/blog/','https://example.org/Help/','https://example.net/account/',
              'https://example.net/cart/','https://example.net/checkout/'])[1 + b % 8]
           || ((b >> 3) % 1000000)::text || '?Ref=' || ((b >> 24) % 10000)::text,
       jsonb_set((ARRAY['{"os":"android"}','{"os":"ios"}','{"os":"windows"}','{"os":"linux"}']::jsonb[])[1 + (b >> 38) % 4],
                 '{ms}', to_jsonb((b >> 40) % 100000))
FROM (SELECT i, hashint8extended(i, 4) & 9223372036854775807 AS a, hashint8extended(i, 5) & 9223372036854775807 AS b
      FROM (SELECT generate_series(:first::bigint, :last::bigint) AS i) numbers OFFSET 0) hashes;
