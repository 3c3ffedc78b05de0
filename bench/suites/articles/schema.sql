CREATE EXTENSION IF NOT EXISTS pg_trgm SCHEMA public;
CREATE TABLE articles (id int NOT NULL, author text, words tsvector);

CREATE FUNCTION draw(number bigint, seed int) RETURNS bigint IMMUTABLE PARALLEL SAFE LANGUAGE sql
RETURN hashint8extended(number, seed) & 9223372036854775807;

-- Each of 20,000 words has two to four syllables.
CREATE FUNCTION word(rank int) RETURNS text IMMUTABLE PARALLEL SAFE LANGUAGE sql AS $$
    SELECT string_agg(substr('bcdfghklmnprstvz', 1 + (draw(rank, i) % 16)::int, 1)
                      || substr('aeiou', 1 + (draw(rank, i) / 16 % 5)::int, 1), '' ORDER BY i)
    FROM generate_series(1, 2 + rank % 3) i
$$;

-- Words of ten bytes with their padding: all of them in order, and 200,000 drawn by Zipf's law.
CREATE TABLE stock_of_words AS
SELECT (SELECT string_agg(rpad(initcap(word(i)), 10), '') FROM generate_series(1, 20000) i)::bytea AS names,
       (SELECT string_agg(rpad(word(floor(20000 ^ (draw(i, 0) % 1000000 / 1e6::float8))::int), 10), '')
        FROM generate_series(1, 200000) i)::bytea AS prose;
