-- A scan sees exactly its snapshot's tuples, in heap order, whatever state the pages are in.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/prologue.sql

CREATE TABLE accounts (id int, k int) WITH (fillfactor = 70, autovacuum_enabled = off);
INSERT INTO accounts SELECT id, id % 10 FROM generate_series(1, 4000) id;
\set check 'SELECT check_query(''SELECT ctid, * FROM accounts WHERE k < 3'');'
:check

-- Update chains, dead tuples, and whole pages of them.
UPDATE accounts SET k = 1 WHERE id % 10 = 9;
UPDATE accounts SET k = 9 WHERE id % 20 = 1;
DELETE FROM accounts WHERE id BETWEEN 1000 AND 2500;
:check

-- Redirected and unused items, empty pages, and all-visible pages; then reused items.
VACUUM accounts;
:check
INSERT INTO accounts SELECT id, 2 FROM generate_series(5001, 5300) id;
:check

-- The transaction's own writes, and those that it rolled back.
BEGIN;
INSERT INTO accounts VALUES (6001, 0);
UPDATE accounts SET k = 0 WHERE id < 100;
:check
SAVEPOINT before_delete;
DELETE FROM accounts WHERE k = 2;
:check
ROLLBACK TO before_delete;
:check
ROLLBACK;
:check

-- Frozen tuples, and locked ones.
VACUUM FREEZE accounts;
BEGIN;
SELECT count(*) FROM (SELECT FROM accounts WHERE k = 1 FOR SHARE) locked;
:check
COMMIT;

BEGIN ISOLATION LEVEL REPEATABLE READ;
:check
COMMIT;
BEGIN ISOLATION LEVEL SERIALIZABLE;
:check
COMMIT;

-- A dead tuple's values raise nothing.
INSERT INTO accounts VALUES (0, 0);
DELETE FROM accounts WHERE id = 0;
SELECT check_filter('accounts', '1000 / id > 1');

VACUUM FULL accounts;
:check
TRUNCATE accounts;
INSERT INTO accounts VALUES (1, 1);
:check

-- The most tuples that a page can hold.
CREATE TABLE dense (k int);
INSERT INTO dense SELECT CASE WHEN id % 291 = 0 AND id > 2000 THEN id END FROM generate_series(1, 3000) id;
SELECT count(*) FROM dense WHERE ctid < '(1,0)';
SELECT check_queries($$
    SELECT ctid FROM dense WHERE k IS NULL
    SELECT ctid FROM dense WHERE k > 0
$$);
