-- kind: equality is decided on bytes although the collation treats different byte strings as equal
CREATE COLLATION c21_nocase (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
CREATE TABLE c21_cities (id int, name text COLLATE c21_nocase);
INSERT INTO c21_cities SELECT g, (ARRAY['malmo', 'MALMO', 'Malmö', U&'Malmo\0308', 'lund', 'Lund'])[1 + g % 7] FROM generate_series(1, 3000) g;
ANALYZE c21_cities;
-- queries
SELECT count(*), sum(id) FROM c21_cities WHERE name = 'malmo';
SELECT count(*), sum(id) FROM c21_cities WHERE name <> 'LUND';
SELECT count(*), sum(id) FROM c21_cities WHERE name IN ('LUND', 'ystad');
SELECT count(*), sum(id) FROM c21_cities WHERE name COLLATE "C" = 'malmo';
-- An error before PostgreSQL 18 and rows since, so only the verdict is shown.
SELECT substring(check_filter('c21_cities', $$name LIKE 'mal%'$$, 'anywhere') FROM '^ok|^FAILED.*');
BEGIN;
DELETE FROM c21_cities WHERE name = 'MALMÖ' AND id < 500;
SELECT count(*), sum(id) FROM c21_cities WHERE name IS NOT NULL;
ROLLBACK;
SELECT count(*) FROM c21_cities WHERE name ILIKE 'mal%';
