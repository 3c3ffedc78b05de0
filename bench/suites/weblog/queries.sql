-- One query a line, each under its name. Every ORDER BY under a LIMIT breaks its ties.
-- name: campaign_views
SELECT count(*) FROM views WHERE campaign_id <> 0;
-- name: totals
SELECT sum(bytes), count(*), avg(screen_width), min(day), max(day) FROM views;
-- name: visitors
SELECT count(DISTINCT visitor_id) FROM views;
-- name: phrases
SELECT count(DISTINCT phrase) FROM views;
-- name: pages
SELECT count(DISTINCT url) FROM views;
-- name: by_campaign
SELECT campaign_id, count(*) FROM views WHERE campaign_id <> 0 GROUP BY 1 ORDER BY 2 DESC, 1;
-- name: region_visitors
SELECT region_id, count(DISTINCT visitor_id) FROM views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- name: region_summary
SELECT region_id, count(*), avg(load_ms), count(DISTINCT visitor_id), count(DISTINCT session_id) FROM views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- name: phone_visitors
SELECT browser, phone_model, count(DISTINCT visitor_id) FROM views WHERE phone_model <> '' GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- name: top_phrases
SELECT phrase, count(*) FROM views WHERE phrase <> '' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- name: phrase_visitors
SELECT search_engine, phrase, count(DISTINCT visitor_id) FROM views WHERE phrase <> '' GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- name: top_visitors
SELECT visitor_id, count(*) FROM views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- name: visitor_minutes
SELECT visitor_id, extract(minute FROM seen_at), phrase, count(*) FROM views GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 10;
-- name: one_session
SELECT view_id, url FROM views WHERE session_id = 4321 ORDER BY 1;
-- name: mail_links
SELECT count(*) FROM views WHERE url LIKE '%from=mail%';
-- name: phrase_pages
SELECT phrase, min(url), min(title), count(*) FROM views WHERE title LIKE '%Cheap%' AND url NOT LIKE '%/shop/%' AND phrase <> '' GROUP BY 1 ORDER BY 4 DESC, 1 LIMIT 10;
-- name: first_errors
SELECT * FROM views WHERE url LIKE '%/video/%' AND status = 500 ORDER BY seen_at, view_id LIMIT 10;
-- name: first_phrases
SELECT phrase FROM views WHERE phrase <> '' ORDER BY phrase LIMIT 10;
-- name: long_urls
SELECT site_id, avg(length(url)), count(*) FROM views GROUP BY 1 HAVING count(*) > 100 ORDER BY 2 DESC, 1 LIMIT 25;
-- name: referring_hosts
SELECT split_part(referrer, '/', 3), avg(length(referrer)), count(*), min(referrer) FROM views WHERE referrer <> '' GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 25;
-- name: referring_domains
SELECT regexp_replace(referrer, '^https?://(?:www\.)?([^/]+)/.*$', '\1'), count(*) FROM views WHERE referrer <> '' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 25;
-- name: by_address
SELECT address, search_engine, count(*), sum(is_reload::int), avg(screen_width) FROM views GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- name: every_view
SELECT view_id, address, count(*), avg(bytes) FROM views GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT 10;
-- name: top_pages
SELECT url, count(*) FROM views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- name: site_titles
SELECT title, count(*) FROM views WHERE site_id = 0 AND day BETWEEN '2024-07-08' AND '2024-07-21' AND NOT is_reload GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10 OFFSET 1000;
-- name: site_sources
SELECT CASE WHEN search_engine = 0 AND campaign_id = 0 THEN referrer ELSE '' END, url, count(*) FROM views WHERE site_id = 0 AND NOT is_robot GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- name: site_minutes
SELECT date_trunc('minute', seen_at), count(*) FROM views WHERE site_id = 0 AND day BETWEEN '2024-07-14' AND '2024-07-15' GROUP BY 1 ORDER BY 1 LIMIT 10 OFFSET 1000;
-- name: daily_latency
SELECT day, percentile_disc(0.5) WITHIN GROUP (ORDER BY load_ms), percentile_disc(0.99) WITHIN GROUP (ORDER BY load_ms) FROM views GROUP BY 1 ORDER BY 1;
-- name: bounces
SELECT count(*) FILTER (WHERE pages = 1), count(*) FROM (SELECT count(DISTINCT url) AS pages FROM views WHERE status = 200 GROUP BY session_id) sessions;
-- name: returns
SELECT count(*) FROM (SELECT seen_at - lag(seen_at) OVER (PARTITION BY visitor_id ORDER BY seen_at) AS gap FROM views) gaps WHERE gap > interval '30 minutes';
-- name: country_pages
SELECT * FROM (SELECT country, title, count(*), row_number() OVER (PARTITION BY country ORDER BY count(*) DESC, title) AS place FROM views GROUP BY 1, 2) ranked WHERE place <= 3 ORDER BY 1, 4;
-- name: browser_rollup
SELECT country, browser, count(*), sum(bytes) FROM views GROUP BY ROLLUP (country, browser) ORDER BY 1, 2;
-- name: loyal_visitors
SELECT count(*) FROM (SELECT visitor_id FROM views WHERE day < '2024-07-08' INTERSECT SELECT visitor_id FROM views WHERE day > '2024-07-23') both_weeks;
