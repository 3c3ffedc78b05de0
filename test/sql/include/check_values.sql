\set ECHO none
-- CALL check_values(source, expressions, placement) proves the value of each expression on each row of
-- a table with an id column. A plain filter could not: it sees one bit a row, and stops at the first error.
-- So stock's values are stored and compared on the device, and each row that raises is run alone.

CREATE FUNCTION raised(source text, expression text, id int) RETURNS text LANGUAGE sql AS $$
    SELECT error FROM attempt(format('SELECT (%s)::text FROM %s WHERE id = %s', expression, source, id),
                              '{"pg_gpu.enabled": "off", "pg_gpu.force": "off"}')
$$;

CREATE PROCEDURE check_values(source text, expressions text, expected placement DEFAULT 'decided')
LANGUAGE plpgsql AS $$
DECLARE
    expression text;
    verdict text;
BEGIN
    FOR expression IN SELECT lines(expressions) LOOP
        SET LOCAL pg_gpu.enabled = off;
        EXECUTE format($q$
            CREATE TABLE answers AS
            SELECT *, CASE WHEN error IS NULL THEN %2$s END AS answer
            FROM (SELECT *, raised(%1$L, %2$L, id) AS error FROM %1$s OFFSET 0) rows
        $q$, source, expression);
        COMMIT;  -- a table is not cached while its creator holds the lock

        verdict := check_query(format('SELECT id FROM answers WHERE CASE WHEN error IS NULL THEN (%s) = answer END',
                                      expression), expected);
        SELECT verdict || ', ' || count(*) || ' raise'
               || coalesce(', FAILED for ' || min(answers::text) FILTER (WHERE error IS DISTINCT FROM outcome(
                      format('SELECT id FROM answers WHERE CASE WHEN id = %s THEN (%s) IS NULL END', id, expression),
                      '{"pg_gpu.force": "on"}')), '')
        INTO verdict FROM answers WHERE error IS NOT NULL;
        RAISE INFO '%: %', verdict, expression;
        DROP TABLE answers;
        COMMIT;
    END LOOP;
END $$;
\set ECHO all
