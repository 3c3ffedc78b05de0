-- String functions, casts between integers and text, and bytewise order are decided on the device.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql
\i :srcdir/sql/ops_shared/orders.sql

SELECT check_filters('orders', $$
    length(email) < 17
    char_length(code) = 1
    octet_length(city) = 4
    substring(email FROM 2 FOR 2) = 'ob'
    substr(email, quantity) = ''
    left(email, 3) = 'Ann'
    left(city, -1) = 'Lim'
    right(email, 4) = '.ORG'
    position('@' IN email) = 6
    strpos(email, digits) > 0
    trim(city) = 'Paris'
    ltrim(digits, '12') = ''
    rtrim(city) = '  Paris'
    split_part(email, '@', 2) = 'mail.test'
    split_part(email, '.', -1) = 'com'
    starts_with(email, 'Dave.1')
    email ^@ 'bob.9'
    city || '/' || code = 'Oslo/C'
    code || digits LIKE 'AB1%'
    digits::int > 990
    digits::bigint = id
    id::text LIKE '%77'
    account::text = '5000015'
    email COLLATE "C" < 'B'
    city COLLATE "C" BETWEEN 'L' AND 'O'
    code COLLATE "C" >= 'C'
$$);

-- Lengths and positions count characters, not bytes.
CREATE TABLE words AS SELECT unnest('{naïve, 日本語, a😀b, Привет, plain}'::text[]) AS word;
SELECT check_filters('words', $$
    length(word) = 3
    substring(word FROM 2 FOR 1) IN ('本', '😀')
    right(word, 3) = 'ïve'
    position('b' IN word) = 3
    btrim(word, '語日') = '本'
    split_part(word, 'и', 2) = 'вет'
    word COLLATE "C" > 'Я'
$$);

SELECT check_filters('orders', $$
    email::int > 0
    (digits || '00')::int2 > 0
    substr(email, 1, quantity - 1) = ''
    split_part(email, '.', quantity) = ''
$$, 'offloaded');
