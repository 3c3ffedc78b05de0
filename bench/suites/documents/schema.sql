CREATE EXTENSION IF NOT EXISTS pg_trgm SCHEMA public;
CREATE TABLE documents (id int NOT NULL, body text, invoice jsonb);

CREATE FUNCTION draw(number bigint, seed int) RETURNS bigint IMMUTABLE PARALLEL SAFE LANGUAGE sql
RETURN hashint8extended(number, seed) & 9223372036854775807;

-- One of 20,000 words of two to four syllables. The first are the commonest, by Zipf's law.
CREATE FUNCTION word(number bigint) RETURNS text IMMUTABLE PARALLEL SAFE LANGUAGE sql AS $$
    SELECT string_agg(substr('bcdfghklmnprstvz', 1 + (draw(rank, i) % 16)::int, 1)
                      || substr('aeiou', 1 + (draw(rank, i) / 16 % 5)::int, 1), '' ORDER BY i)
    FROM (SELECT floor(20000 ^ (draw(number, 0) % 1000000 / 1e6::float8))::int AS rank) ranked,
         generate_series(1, 2 + rank % 3) i
$$;

-- Each row is put together from pieces of these two, since making its every word would take too long.
CREATE TABLE stock_of_pieces AS
SELECT (SELECT string_agg(word(i), ' ') FROM generate_series(1, 150000) i)::bytea AS prose,
       (SELECT string_agg(rpad(jsonb_build_object('sku', word(i) || '-' || draw(i, 1) % 1000, 'quantity', 1 + draw(i, 2) % 50,
                                                  'price', round(draw(i, 3) % 100000 / 100.0, 2), 'note', word(-i))::text, 99)
                          || ',', '')
        FROM generate_series(1, 20000) i)::bytea AS items;
