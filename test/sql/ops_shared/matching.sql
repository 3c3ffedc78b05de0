\set ECHO none
-- Equality, patterns and case in the current database's default collation, on the device. It prints only the number
-- of good verdicts, since which rows match depends on the collation.
\ir orders.sql
\set ECHO none
SELECT summary(check_filters) FROM check_filters('orders', $$
    city = 'Oslo'
    city IN ('Lima', 'oslo')
    email LIKE '%.1_@%'
    email ILIKE '%EXAMPLE.org'
    city NOT ILIKE 'os%'
    code ILIKE 'a%'
    email LIKE ANY ('{Ann%, %.test}')
    email ILIKE ANY ('{ann%, carol%}')
    email NOT ILIKE ALL ('{ann%, carol%}')
    lower(email) = 'carol.2@mail.test'
    upper(city) = 'OSLO'
    lower(email) LIKE '%.org'
    email ~ '^[A-Z]\w+\.\d{2}@'
    email !~ '(com|test)$'
    email ~* '^(ann|carol)\..*\.org$'
    email !~* 'EXAMPLE'
    city ~ '^\s|[[:lower:]] [[:upper:]]'
    email SIMILAR TO '(bob|erin).[0-9]+@%'
    city NOT SIMILAR TO '_slo'
    regexp_like(email, '7@e')
    regexp_like(email, '7@e', 'i')
$$);

-- Letters beyond ASCII are ordinary too. These are all in LATIN1.
CREATE TABLE people AS
SELECT ('{Émile, éMILE, Zoë, MÜLLER, Müller, Åsa, Núñez, José, Smith}'::text[])[id % 9 + 1] || ' ' || id AS name
FROM generate_series(1, 500) id;
SELECT summary(check_filters) FROM check_filters('people', $$
    name = 'Zoë 2'
    name LIKE 'M_ller%'
    name ILIKE 'émile%'
    name ILIKE '%Ü%'
    lower(name) = 'müller 3'
    upper(name) LIKE 'JOSÉ%'
    name ~ '^[[:upper:]][[:lower:]]+ \d$'
    name ~ '^\w{3} '
    name ~* '^émile'
    name SIMILAR TO '%(ñ|ë)%'
$$);
\set ECHO all
