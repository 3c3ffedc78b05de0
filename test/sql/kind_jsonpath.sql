-- @?, @@ and their functions are decided on the device.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/include/dice.sql
\i :srcdir/sql/include/whole.sql
SET pg_gpu.enable_query = off;

CREATE FUNCTION some_scalar() RETURNS text VOLATILE LANGUAGE sql
RETURN one_of('0', '1', '2', '1.0', '-1.5', '"x"', '"xy"', '""', '"é"', 'true', 'false', 'null');
CREATE FUNCTION some_json(depth int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN depth = 0 OR roll(5) = 0 THEN some_scalar()
                WHEN roll(2) = 0 THEN (SELECT format('[%s]', string_agg(some_json(depth - 1), ', ')) FROM generate_series(1, roll(4)))
                ELSE (SELECT format('{%s}', string_agg(format('"%s": %s', one_of('a', 'b', 'cc'), some_json(depth - 1)), ', '))
                      FROM generate_series(1, roll(5))) END;
END $$;
CREATE TABLE documents AS SELECT id, some_json(3)::jsonb AS document FROM generate_series(1, 300) id;
INSERT INTO documents VALUES (0, NULL), (-1, '{"a": [{"b": 1, "cc": "xy"}, {"b": 5}], "b": {"a": true}}');

SELECT check_filters('documents', $$
    document @? '$.a'
    document @? '$.a[*] ? (@.b > 2)'
    document @? 'strict $.a[last].b'
    document @? '$.*[0 to 1, last - 1]'
    document @? '$.** ? (@ starts with "xy")'
    document @? '$.a ? (exists (@.b ? (@ == $.a.b)) && !(@.cc == null))'
    document @@ '$.a.size() >= 2'
    document @@ '$.b.a'
    (document @@ 'strict $.a > 0') IS NULL
    document -> 'a' @? '$[*].b'
    jsonb_path_exists(document, '$.a ? (@ >= $least)', '{"least": 1}')
    jsonb_path_exists(document, 'strict $.a', silent => true)
    jsonb_path_match(document, '$.a == $list[*]', '{"list": [2, "x"]}', true)
$$);

-- The functions raise what the operators keep silent.
SELECT check_filters('documents', $$
    jsonb_path_exists(document, 'strict $.a')
    jsonb_path_match(document, '$.a')
    CASE WHEN id = -1 THEN jsonb_path_exists(document, 'strict $.a[1]') END
$$, 'offloaded');

-- Random paths.
CREATE FUNCTION some_path(start text, depth int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    FOR step IN 1..roll(4) LOOP
        start := start || CASE WHEN depth > 0 AND roll(3) = 0 THEN format(' ? (%s)', some_test('@', depth - 1, 2))
            ELSE one_of('.a', '.a', '.b', '.b', '.cc', '.*', '[*]', '[*]', '[0]', '[1]', '[last]', '[last - 1]', '[0 to 1]',
                        '[1 to last]', '[2, 0]', '[-1]', '[2 to 1]', '.**', '.**{1}', '.**{2 to last}', '.**{last}', '.**{0 to 1}') END;
    END LOOP;
    RETURN start || CASE WHEN roll(12) = 0 THEN '.size()' ELSE '' END;
END $$;
CREATE FUNCTION some_test(start text, depth int, height int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE roll(CASE WHEN height = 0 THEN 7 ELSE 11 END)
        WHEN 0 THEN format('exists (%s)', some_path(start, depth))
        WHEN 1 THEN format('%s starts with "x"', some_path(start, depth))
        WHEN 2 THEN format('%s %s %s', some_path(start, depth), one_of('==', '!=', '<', '>='), some_path(one_of(start, '$'), depth))
        WHEN 7 THEN format('!(%s)', some_test(start, depth, height - 1))
        WHEN 8 THEN format('(%s) is unknown', some_test(start, depth, height - 1))
        WHEN 9 THEN format('(%s && %s)', some_test(start, depth, height - 1), some_test(start, depth, height - 1))
        WHEN 10 THEN format('(%s || %s)', some_test(start, depth, height - 1), some_test(start, depth, height - 1))
        ELSE format('%s %s %s', some_path(start, depth), one_of('==', '!=', '<', '<=', '>', '>='), some_scalar()) END;
END $$;
CREATE FUNCTION some_clause() RETURNS text VOLATILE LANGUAGE sql
RETURN format('document %s %L', one_of('@?', '@@'),
              one_of('lax ', 'strict ') || CASE roll(2) WHEN 0 THEN some_path('$', 2) ELSE some_test('$', 1, 2) END);
SELECT summary(verdict) FROM (SELECT some_clause() FROM generate_series(1, 200)) c (clause),
    check_truth('documents', clause, 'mostly decided') verdict;

-- Filters of an array's elements, whose plain comparisons are tried first.
SELECT summary(verdict)
FROM (SELECT format('%s $%s ? (@%s %s %s && %s)', one_of('lax', 'strict'), one_of('[*]', '.a[*]', '.*[*]', '.a', '[*][*]', '.**[*]'),
                    one_of('', '.a', '.b', '.a.b'), one_of('==', '!=', '<', '>='), some_scalar(),
                    one_of('@ != 2', '@.cc != 0', '$.b != 1', '(@.a > 0 || 1 == 1)')) FROM generate_series(1, 100)) p (path),
     check_truth('documents', format('document @? %L', path)) verdict;
CREATE TABLE numbers AS
SELECT row_number() OVER () AS id, to_jsonb(sign * size) AS number
FROM unnest('{0, 0.00, 1, 1.0001, 0.9999, 9999, 10000, 10000.5, 1e-8, 1e-9, 123456789012, 123456789012.5, 1e20, 1e30}'::numeric[]) size,
     unnest('{1, -1}'::int[]) sign;
SELECT summary(check_filter('numbers', format('number @@ %L', '$ ' || relation || number))) FROM numbers, unnest('{<, ==}'::text[]) relation;

-- Long and deep documents, and a number of many digits.
INSERT INTO documents SELECT 1000 + n, jsonb_build_object('a', jsonb_agg(jsonb_build_object('b', roll(5000), 'cc', md5(i::text))))
FROM generate_series(1, 4) n, generate_series(1, n * n * 100) i GROUP BY n;
SELECT check_filter('documents', $$document @? '$.a[*] ? (@.b < 10 && @.cc > "7")'$$, 'mostly decided');
INSERT INTO documents VALUES (2000, (repeat('[', 200) || 7 || repeat(']', 200))::jsonb), (2001, '{"a": 7.0000000000000000000000000000000000000000000001}');
SELECT check_filter('documents', $$document @? 'strict $.** ? (@ >= 7)'$$, 'mostly decided');

SELECT reasons(format('SELECT id FROM documents WHERE %s', clause)) FROM lines($$
    document @? '$.a ? (@ + 1 > 2)'
    document @? '$.a ? (@ like_regex "x")'
    document @? '$[$.a]'
    document @? '$ ? (exists (@ ? (exists (@ ? (@ > 1)))))'
    jsonb_path_exists(document, '$ ? (@ > $x)')
    jsonb_path_exists(document, '$', '[]')
    document @? ('$.a' || id)::jsonpath
$$) clause;
SELECT reasons(format('SELECT id FROM documents WHERE document @? %L', '$' || repeat('.a', 1000)));
SELECT reasons(format('SELECT id FROM documents WHERE document @@ %L', repeat('($ == 1 || ', 32) || '$ == 2' || repeat(')', 32)));

RESET pg_gpu.enable_query;
SELECT check_whole($$
    SELECT document @? '$.a[*].b', count(*) FROM documents GROUP BY 1
    SELECT count(*) FROM documents a JOIN documents b USING (id) WHERE id < 1000 AND (a.document @@ '$.a > 0' OR b.document @? '$.b')
$$);
