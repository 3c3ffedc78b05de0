\set ECHO none
-- The rows of a fixed, erratic walk that crosses chunks and falls off both ends.
CREATE FUNCTION walk(options text, query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    move text;
    fetched record;
BEGIN
    EXECUTE format('DECLARE walker %s CURSOR FOR %s', options, query);
    FOREACH move IN ARRAY '{PRIOR, 3, BACKWARD 2, 200, BACKWARD 150, RELATIVE 0, NEXT, PRIOR, LAST, NEXT, NEXT, PRIOR,
                            BACKWARD 120, ABSOLUTE 91, RELATIVE -2, FIRST, PRIOR, NEXT, ALL, BACKWARD ALL, 2}'::text[] LOOP
        RETURN NEXT move;
        FOR fetched IN EXECUTE format('FETCH %s FROM walker', move) LOOP
            RETURN NEXT fetched::text;
        END LOOP;
    END LOOP;
    EXECUTE 'CLOSE walker';
END $$;
\set ECHO all
