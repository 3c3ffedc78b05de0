-- One row a web request: when, from where, for what, and what else is known of it.
CREATE TABLE events (
    id bigint NOT NULL, occurred_at timestamptz NOT NULL, latitude float8, longitude float8, url text, properties jsonb);
