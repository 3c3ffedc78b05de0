-- One query a line, each under its name, which starts with the tool whose SQL it imitates. Tenant 1 is the largest.
-- name: metabase_by_month
SELECT DATE_TRUNC('month', "events"."created_at") AS "created_at", COUNT(*) AS "count" FROM "events" GROUP BY DATE_TRUNC('month', "events"."created_at") ORDER BY DATE_TRUNC('month', "events"."created_at") ASC;
-- name: metabase_weekly_users
SELECT (DATE_TRUNC('week', ("events"."created_at" + INTERVAL '1 day')) + INTERVAL '-1 day') AS "created_at", count(distinct "events"."user_id") AS "count" FROM "events" GROUP BY 1 ORDER BY 1 ASC;
-- name: metabase_by_plan
SELECT "tenants__via__tenant_id"."plan", "events"."kind", COUNT(*) AS "count" FROM "events" LEFT JOIN "tenants" AS "tenants__via__tenant_id" ON "events"."tenant_id" = "tenants__via__tenant_id"."id" GROUP BY 1, 2 ORDER BY 1 ASC, 2 ASC;
-- name: metabase_json
SELECT ("events"."properties"#>> array['browser']::text[])::text AS "browser", COUNT(*) AS "count" FROM "events" WHERE "events"."kind" = CAST('error' AS "event_kind") GROUP BY 1 ORDER BY 1 ASC;
-- name: metabase_bins
SELECT FLOOR(("orders"."total" / 100.0)) * 100.0 AS "total", COUNT(*) AS "count" FROM "orders" GROUP BY FLOOR(("orders"."total" / 100.0)) * 100.0 ORDER BY 1 ASC;
-- name: metabase_weekday
SELECT (CAST(extract(dow from "events"."created_at") AS integer) + 1), CAST(extract(hour from "events"."created_at") AS integer), COUNT(*) FROM "events" WHERE "events"."tenant_id" = key('t', 1) GROUP BY 1, 2 ORDER BY 1, 2;
-- name: metabase_share
SELECT CAST("orders"."created_at" AS date), CAST(SUM(CASE WHEN "orders"."state" = 'refunded' THEN 1 ELSE 0.0 END) AS float) / NULLIF(COUNT(*), 0) FROM "orders" GROUP BY 1 ORDER BY 1 ASC;
-- name: metabase_cumulative
SELECT "source"."day", SUM(SUM("source"."total")) OVER (ORDER BY "source"."day" ASC ROWS UNBOUNDED PRECEDING) FROM (SELECT CAST("created_at" AS date) AS "day", "total" FROM "orders") AS "source" GROUP BY "source"."day" ORDER BY 1 ASC;
-- name: metabase_median
SELECT "events"."kind", PERCENTILE_CONT(0.5) within group (order by "events"."duration_ms"), STDDEV_POP("events"."duration_ms") FROM "events" GROUP BY 1 ORDER BY 1 ASC;
-- name: metabase_pivot
SELECT p."category", o."state", GROUPING(p."category", o."state"), SUM(i."quantity" * i."price") FROM "order_items" i JOIN "orders" o ON o."id" = i."order_id" JOIN "products" p ON p."id" = i."product_id" GROUP BY CUBE (1, 2) ORDER BY 3, 1, 2;
-- name: metabase_retention
WITH firsts AS (SELECT user_id, date_trunc('month', min(created_at)) AS cohort FROM orders GROUP BY 1) SELECT to_char(cohort, 'YYYY-MM'), extract(month FROM age(date_trunc('month', o.created_at), cohort)), count(DISTINCT o.user_id) FROM orders o JOIN firsts USING (user_id) GROUP BY 1, 2 ORDER BY 1, 2;
-- name: metabase_funnel
SELECT count(*) FILTER (WHERE viewed), count(*) FILTER (WHERE viewed AND added), count(*) FILTER (WHERE viewed AND added AND bought) FROM (SELECT bool_or(kind = 'page_view') AS viewed, bool_or(kind = 'add_to_cart') AS added, bool_or(kind = 'checkout') AS bought FROM events WHERE created_at >= '2024-10-01' GROUP BY user_id) steps;
-- name: grafana_rate
SELECT floor(extract(epoch from created_at)/3600)*3600 AS "time", kind::text AS metric, count(*) AS value FROM events WHERE created_at BETWEEN '2024-11-01T00:00:00Z' AND '2024-11-30T23:59:59Z' GROUP BY 1, 2 ORDER BY 1, 2;
-- name: grafana_latency
SELECT date_bin('1 day', created_at, '2024-01-01') AS "time", percentile_cont(ARRAY[0.5, 0.95, 0.99]) WITHIN GROUP (ORDER BY duration_ms) FROM events WHERE created_at BETWEEN '2024-07-01T00:00:00Z' AND '2024-12-31T23:59:59Z' GROUP BY 1 ORDER BY 1;
-- name: grafana_errors
SELECT date_trunc('day', created_at) AS "time", round(100.0 * count(*) FILTER (WHERE (properties->>'status')::int >= 500) / count(*), 2) FROM events GROUP BY 1 ORDER BY 1;
-- name: grafana_gaps
SELECT hour AS "time", coalesce(n, 0) FROM generate_series('2024-06-01'::timestamptz, '2024-08-31', '1 hour') hour LEFT JOIN (SELECT date_trunc('hour', created_at) AS at, count(*) AS n FROM events WHERE kind = 'export' AND created_at BETWEEN '2024-06-01' AND '2024-08-31' GROUP BY 1) counts ON at = hour ORDER BY 1;
-- name: grafana_heatmap
SELECT date_trunc('week', created_at) AS "time", width_bucket(duration_ms, 0, 4000, 20), count(*) FROM events WHERE duration_ms IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2;
-- name: grafana_moving
SELECT day AS "time", round(avg(n) OVER (ORDER BY day RANGE BETWEEN '6 days' PRECEDING AND CURRENT ROW), 1), n - lag(n) OVER (ORDER BY day) FROM (SELECT created_at::date AS day, count(DISTINCT user_id) AS n FROM events GROUP BY 1) daily ORDER BY 1;
-- name: grafana_slow_paths
SELECT properties->>'path' AS path, round(avg(duration_ms)), max(duration_ms), count(*) FROM events WHERE created_at > '2024-09-01' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- name: grafana_variable
SELECT DISTINCT properties->>'browser' FROM events ORDER BY 1;
-- name: grafana_local_hours
SELECT extract(hour FROM e.created_at AT TIME ZONE t.time_zone), count(*) FROM events e JOIN tenants t ON t.id = e.tenant_id GROUP BY 1 ORDER BY 1;
-- name: grafana_resolution
SELECT date_trunc('month', opened_at) AS "time", priority, avg(closed_at - opened_at), count(*) FILTER (WHERE closed_at IS NULL) FROM tickets GROUP BY 1, 2 ORDER BY 1, 2;
-- name: django_count
SELECT COUNT(*) AS "__count" FROM "events" WHERE ("events"."tenant_id" = key('t', 1) AND "events"."kind" IN ('click', 'search'));
-- name: django_annotate
SELECT "users"."id", "users"."email", COUNT("events"."id") AS "n" FROM "users" LEFT OUTER JOIN "events" ON ("users"."id" = "events"."user_id") WHERE "users"."deleted_at" IS NULL GROUP BY "users"."id" ORDER BY 3 DESC, "users"."email" LIMIT 20;
-- name: django_two_counts
SELECT "users"."country", COUNT(DISTINCT "orders"."id"), COUNT(DISTINCT "tickets"."id") FROM "users" LEFT OUTER JOIN "orders" ON ("users"."id" = "orders"."user_id") LEFT OUTER JOIN "tickets" ON ("users"."id" = "tickets"."user_id") GROUP BY "users"."country" ORDER BY 1;
-- name: django_subquery
SELECT COUNT(*) FROM "users" WHERE (SELECT U0."state" FROM "orders" U0 WHERE U0."user_id" = ("users"."id") ORDER BY U0."created_at" DESC, U0."id" LIMIT 1) = 'refunded';
-- name: django_exists
SELECT COUNT(*) AS "__count" FROM "users" WHERE NOT EXISTS(SELECT 1 AS "a" FROM "events" U0 WHERE (U0."created_at" >= '2024-12-01T00:00:00+00:00'::timestamptz AND U0."kind" = 'sign_in' AND U0."user_id" = ("users"."id")) LIMIT 1);
-- name: django_trunc
SELECT DATE_TRUNC('day', "orders"."created_at" AT TIME ZONE 'Europe/Berlin') AS "day", SUM("orders"."total") FILTER (WHERE "orders"."state" = 'paid'), AVG("orders"."total") FROM "orders" GROUP BY 1 ORDER BY 1 ASC;
-- name: django_json
SELECT COUNT(*) AS "__count" FROM "events" WHERE (("events"."properties" -> 'status') = '500'::jsonb AND UPPER(("events"."properties" ->> 'path')::text) LIKE UPPER('%/APP/1%'));
-- name: django_window
SELECT * FROM (SELECT "orders"."tenant_id", "orders"."id", "orders"."total", RANK() OVER (PARTITION BY "orders"."tenant_id" ORDER BY "orders"."total" DESC, "orders"."created_at") AS "rank" FROM "orders") "qualify" WHERE "rank" <= 3 ORDER BY 1, 4, 2;
-- name: django_array_agg
SELECT "orders"."user_id", ARRAY_AGG(DISTINCT "orders"."state") AS "states", SUM("orders"."total") FROM "orders" WHERE "orders"."tenant_id" = key('t', 1) GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 50;
-- name: django_page
SELECT "events"."id", "events"."kind", "events"."created_at" FROM "events" WHERE "events"."tenant_id" = key('t', 7) ORDER BY "events"."created_at" DESC, "events"."id" DESC LIMIT 25 OFFSET 50;
-- name: rails_group_count
SELECT COUNT(*) AS "count_all", "projects"."name" AS "projects_name" FROM "events" INNER JOIN "projects" ON "projects"."id" = "events"."project_id" WHERE "projects"."is_archived" = FALSE GROUP BY "projects"."name" ORDER BY count_all DESC, 2 LIMIT 10;
-- name: rails_groupdate
SELECT SUM("orders"."total") AS "sum_total", DATE_TRUNC('week', "orders"."created_at"::timestamptz AT TIME ZONE 'America/New_York')::date FROM "orders" WHERE ("orders"."created_at" IS NOT NULL) GROUP BY 2 ORDER BY 2;
-- name: rails_distinct_on
SELECT kind, COUNT(*) FROM (SELECT DISTINCT ON (user_id) user_id, kind FROM "events" ORDER BY user_id, created_at DESC, id DESC) latest GROUP BY kind ORDER BY kind;
-- name: rails_lateral
SELECT users.country, AVG(latest.total) FROM "users" JOIN LATERAL (SELECT total FROM orders WHERE orders.user_id = users.id ORDER BY created_at DESC, id LIMIT 3) latest ON TRUE GROUP BY users.country ORDER BY 1;
-- name: rails_tags
SELECT tag, COUNT(*) FROM "events" INNER JOIN "users" ON "users"."id" = "events"."user_id" CROSS JOIN unnest("users"."tags") AS tag WHERE "events"."kind" = 'checkout' GROUP BY tag ORDER BY 2 DESC, 1;
-- name: rails_coupons
SELECT coupon, COUNT(*), SUM(total) FROM "orders", jsonb_array_elements_text(coupons) AS coupon GROUP BY coupon ORDER BY coupon;
-- name: rails_function
SELECT size_band(total), split_part(email, '@', 2), COUNT(*) FROM "orders" INNER JOIN "users" ON "users"."id" = "orders"."user_id" GROUP BY 1, 2 ORDER BY 1, 2;
-- name: rails_churn
SELECT COUNT(*) FROM (SELECT "events"."user_id" FROM "events" WHERE created_at BETWEEN '2024-10-01' AND '2024-10-31' EXCEPT SELECT "events"."user_id" FROM "events" WHERE created_at >= '2024-11-01') gone;
-- name: rails_find
SELECT "orders".* FROM "orders" WHERE "orders"."user_id" = key('u', 4242) ORDER BY "orders"."created_at" DESC, "orders"."id" LIMIT 10;
