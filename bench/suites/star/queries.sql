-- One query a line, each under its name. Each group drills down from a wide filter to a narrow one.
-- name: offers_year
SELECT sum(paid * percent_off) FROM sales JOIN days USING (day_id) WHERE year = 2020 AND percent_off BETWEEN 2 AND 4 AND units < 25;
-- name: offers_month
SELECT sum(paid * percent_off) FROM sales JOIN days USING (day_id) WHERE year = 2021 AND month = 12 AND percent_off > 6 AND units > 30;
-- name: offers_weekday
SELECT weekday, count(*), avg(paid) FROM sales JOIN days USING (day_id) WHERE week = 27 AND percent_off = 10 GROUP BY weekday ORDER BY weekday;
-- name: brands_aisle
SELECT year, brand, sum(paid) FROM sales JOIN days USING (day_id) JOIN products USING (product_id) JOIN shops USING (shop_id) WHERE aisle = 'aisle 7' AND shop_zone = 'zone 1' GROUP BY year, brand ORDER BY year, brand;
-- name: brands_few
SELECT year, brand, sum(paid) FROM sales JOIN days USING (day_id) JOIN products USING (product_id) JOIN shops USING (shop_id) WHERE brand IN ('brand 11', 'brand 12', 'brand 13', 'brand 14', 'brand 15') AND shop_zone = 'zone 2' GROUP BY year, brand ORDER BY year, brand;
-- name: brands_best
SELECT brand, sum(units), count(DISTINCT shop_id) FROM sales JOIN products USING (product_id) JOIN days USING (day_id) WHERE year = 2024 AND department = 'department 3' GROUP BY brand ORDER BY sum(units) DESC, brand LIMIT 20;
-- name: travel_zone
SELECT home_county, shop_county, year, sum(paid) FROM sales JOIN shoppers USING (shopper_id) JOIN shops USING (shop_id) JOIN days USING (day_id) WHERE home_zone = 'zone 0' AND shop_zone = 'zone 0' GROUP BY 1, 2, 3 ORDER BY 3, 4 DESC, 1, 2;
-- name: travel_county
SELECT home_town, shop_town, year, sum(paid) FROM sales JOIN shoppers USING (shopper_id) JOIN shops USING (shop_id) JOIN days USING (day_id) WHERE home_county = 'county 9' AND shop_county = 'county 9' AND year > 2019 GROUP BY 1, 2, 3 ORDER BY 3, 4 DESC, 1, 2;
-- name: travel_town
SELECT month, count(*), sum(paid) FROM sales JOIN shoppers USING (shopper_id) JOIN shops USING (shop_id) JOIN days USING (day_id) WHERE home_town IN ('town 4', 'town 5') AND shop_town IN ('town 4', 'town 5') GROUP BY month ORDER BY month;
-- name: travel_away
SELECT home_zone, count(*), sum(paid) FROM sales JOIN shoppers USING (shopper_id) JOIN shops USING (shop_id) WHERE home_zone <> shop_zone AND units > 45 GROUP BY home_zone ORDER BY home_zone;
-- name: margin_all
SELECT year, department, sum(paid - cost) FROM sales JOIN days USING (day_id) JOIN products USING (product_id) GROUP BY year, department ORDER BY year, department;
-- name: margin_zone
SELECT year, shop_county, aisle, sum(paid - cost) FROM sales JOIN days USING (day_id) JOIN shoppers USING (shopper_id) JOIN shops USING (shop_id) JOIN products USING (product_id) WHERE home_zone = 'zone 3' AND shop_zone = 'zone 3' AND year >= 2023 AND department IN ('department 0', 'department 1') GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;
-- name: margin_county
SELECT year, shop_town, brand, sum(paid - cost) FROM sales JOIN days USING (day_id) JOIN shoppers USING (shopper_id) JOIN shops USING (shop_id) JOIN products USING (product_id) WHERE home_zone = 'zone 3' AND shop_county = 'county 18' AND year >= 2023 AND aisle = 'aisle 20' GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;
