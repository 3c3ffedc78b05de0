-- One query a line, each under its name.
-- name: route
SELECT * FROM flights WHERE origin = 'SFO' AND destination = 'JFK' AND delay > 120;
-- name: long_delays
SELECT count(*), max(delay) FROM flights WHERE delay > 180 AND distance > 1500;
-- name: holiday_hubs
SELECT count(*), avg(delay) FROM flights WHERE date >= timestamp '2001-05-25' AND date < timestamp '2001-05-30' AND origin IN ('ATL', 'ORD', 'DFW', 'LAX', 'DEN');
-- name: delay_per_mile
SELECT count(*) FROM flights WHERE delay > 15 AND delay::float8 / distance > 0.5;
-- name: coast_to_coast
SELECT count(*), avg(delay) FROM flights WHERE (origin IN ('JFK', 'EWR', 'BOS') AND destination IN ('LAX', 'SFO', 'SEA')) OR (origin IN ('LAX', 'SFO', 'SEA') AND destination IN ('JFK', 'EWR', 'BOS'));
-- name: worst_airports
SELECT origin, count(*), avg(delay) FROM flights WHERE delay >= 60 AND distance BETWEEN 300 AND 1500 GROUP BY origin ORDER BY count(*) DESC, origin LIMIT 10;
