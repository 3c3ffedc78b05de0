-- kind: a wrong overflow test rejects ordinary interval subtraction or negation
CREATE TABLE c10_spans (id int, x interval, y interval);
INSERT INTO c10_spans SELECT g, make_interval(months => g % 5 - 2, days => g % 61 - 30, hours => g % 49 - 24), make_interval(days => g % 91 - 45, mins => g % 7 - 3) FROM generate_series(1, 3000) g;
INSERT INTO c10_spans VALUES (3001, '1 month', '30 days'), (3002, '24 hours', '1 day'), (3003, '0', '0'), (3004, NULL, '1 day');
-- Intervals can be infinite since PostgreSQL 17, so queries of this table show only their verdict.
CREATE TABLE c10_endless AS TABLE c10_spans;
INSERT INTO c10_endless SELECT 3005, x::interval, '1 day' FROM on_host('infinity'::text) x WHERE current_setting('server_version_num')::int >= 170000;
ANALYZE c10_spans, c10_endless;
-- queries
SELECT count(*), sum(id) FROM c10_spans WHERE x - y > interval '10 days';
SELECT count(*), sum(id) FROM c10_spans WHERE x + y < interval '-1 month';
SELECT count(*), sum(id) FROM c10_spans WHERE -x > y;
SELECT count(*), sum(id) FROM c10_spans WHERE x = y;
SELECT count(*), sum(id) FROM c10_spans WHERE x = interval '720 hours';
SELECT count(*) FROM c10_spans WHERE y + interval '2147483640 days' > interval '0';
SELECT summary(check_filter('c10_endless', clause, 'anywhere')) FROM unnest(ARRAY['x - y > ''10 days''', 'x + y < ''-1 month''', '-x > y', 'x = y', 'x = ''720 hours''', 'x - x = ''0''']) clause;
