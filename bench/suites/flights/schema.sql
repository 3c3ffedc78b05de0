-- One row a flight: its date and time, its delay in minutes, its distance in miles, and its airports.
CREATE TABLE flights (date timestamp, delay int, distance int, origin text, destination text);
