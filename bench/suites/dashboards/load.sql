-- Inserts events :first to :last of :rows, over the year 2024. Every tenth has an order of three items, and every fortieth a ticket.
CREATE TEMPORARY TABLE seeds AS
SELECT i, h, person, key('u', person) AS user_id, key('t', tenant_of(person)) AS tenant_id,
       timestamptz '2024-01-01' + i * 31622400 / (:rows + 1) * interval '1 second' AS at
FROM (SELECT i, h, (:rows / 100 * ((h & 1048575) / 1048576::float8) ^ 2)::bigint AS person
      FROM (SELECT i, hashint8extended(i, 14) & 9223372036854775807 AS h
            FROM (SELECT generate_series(:first::bigint, :last::bigint) AS i) numbers OFFSET 0) hashes OFFSET 0) people;

INSERT INTO events
SELECT i, tenant_id, user_id, key('p', person % 10007), (enum_range(NULL::event_kind))[1 + floor(8 * ((h >> 20 & 1023) / 1024.0) ^ 2)], at,
       CASE WHEN h >> 30 & 15 > 0 THEN 5 + (h >> 34 & 1023) * (h >> 44 & 1023) / 256 END,
       jsonb_build_object('path', '/app/' || (h >> 24) % 300, 'browser', ('{Chrome,Safari,Firefox,Edge}'::text[])[1 + person % 4],
                          'status', CASE WHEN (h >> 50) % 40 = 0 THEN 500 ELSE 200 END)
FROM seeds;
INSERT INTO orders
SELECT key('o', i), tenant_id, user_id, (enum_range(NULL::order_state))[1 + floor(5 * ((h >> 20 & 1023) / 1024.0) ^ 2)], (5 + (h >> 30) % 900) - 0.01, at,
       to_jsonb(('{SPRING,WELCOME,VIP,FRIEND}'::text[])[1 + (h >> 40) % 4 : (h >> 44) % 4])
FROM seeds WHERE i % 10 = 0;
INSERT INTO order_items
SELECT i, key('o', i / 10 * 10), key('s', (h >> 20) % 5000), 1 + (h >> 40) % 4, 1 + (h >> 20) % 5000 * 37 % 200 - 0.01
FROM seeds WHERE i >= 10 AND i % 10 < 3;
INSERT INTO tickets
SELECT i, tenant_id, user_id, 1 + (h >> 20) % 4, at, CASE WHEN (h >> 24) % 9 > 0 THEN at + (h >> 30) % 9000 * interval '1 minute' END
FROM seeds WHERE i % 40 = 0;
