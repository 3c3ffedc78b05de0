-- Inserts rows :first to :last of the :rows sales. Four in a row share a receipt, and so a day, a shop and a shopper.
INSERT INTO sales
SELECT i / 4, a % 2557, 1 + (a >> 12) % (:rows / 3000 + 100), 1 + (a >> 32) % (:rows / 200 + 100), 1 + b % (:rows / 75 + 100),
       1 + (b >> 24) % 50, (b >> 32) % 11, (100 + (b >> 36) % 100000) * 0.01, (60 + (b >> 36) % 100000 * 3 / 5) * 0.01
FROM (SELECT i, hashint8extended(i / 4, 9) & 9223372036854775807 AS a, hashint8extended(i, 10) & 9223372036854775807 AS b
      FROM (SELECT generate_series(:first::bigint, :last::bigint) AS i) numbers OFFSET 0) hashes;
