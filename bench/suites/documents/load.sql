-- Inserts rows :first to :last. A body has eight passages of prose, and an invoice four runs of nine items.
WITH pieces AS MATERIALIZED (SELECT prose || '' AS prose, items || '' AS items FROM stock_of_pieces)
INSERT INTO documents
SELECT i,
       (SELECT string_agg(encode(substr(prose, 1 + (draw(i, part) % (length(prose) - 500))::int, 500), 'escape')
                          || ' No. ' || draw(i, -part) % 1000000, '. ')
        FROM generate_series(1, 8) part),
       (SELECT format('{"number": %s, "customer": {"region": %s}, "items": [%s {}]}', i, draw(i, 0) % 50,
                      string_agg(encode(substr(items, 1 + 100 * (draw(i, part) % 19990)::int, 900), 'escape'), ''))
        FROM generate_series(11, 14) part)::jsonb
FROM pieces, generate_series(:first, :last) i;
