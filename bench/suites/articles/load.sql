-- Inserts rows :first to :last. An author has two names, and an article four runs of five words.
WITH pieces AS MATERIALIZED (SELECT names || '' AS names, prose || '' AS prose FROM stock_of_words)
INSERT INTO articles
SELECT i,
       rtrim(encode(substr(names, 1 + 10 * (draw(i, 1) % 20000)::int, 10), 'escape')) || ' '
           || rtrim(encode(substr(names, 1 + 10 * (draw(i, 2) % 20000)::int, 10), 'escape')),
       to_tsvector('simple', encode(substr(prose, 1 + 10 * (draw(i, 3) % 199995)::int, 50)
                                    || substr(prose, 1 + 10 * (draw(i, 4) % 199995)::int, 50)
                                    || substr(prose, 1 + 10 * (draw(i, 5) % 199995)::int, 50)
                                    || substr(prose, 1 + 10 * (draw(i, 6) % 199995)::int, 50), 'escape'))
FROM pieces, generate_series(:first, :last) i;
