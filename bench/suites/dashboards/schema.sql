-- A key is made from a table's letter and a row's number. Tenant n has about 1 / n as many users as tenant 1.
CREATE FUNCTION key(letter text, n bigint) RETURNS uuid LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN md5(letter || n::text)::uuid;
CREATE FUNCTION tenant_of(person bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN floor(500 ^ (person * 7919 % 10007 / 10007::float8));
CREATE FUNCTION size_band(amount numeric) RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$ BEGIN RETURN CASE WHEN amount < 50 THEN 'small' WHEN amount < 500 THEN 'medium' ELSE 'large' END; END $$;
CREATE TYPE plan AS ENUM ('free', 'team', 'enterprise');
CREATE TYPE event_kind AS ENUM ('page_view', 'click', 'search', 'sign_in', 'add_to_cart', 'checkout', 'export', 'error');
CREATE TYPE order_state AS ENUM ('paid', 'shipped', 'pending', 'refunded', 'cancelled');

CREATE TABLE tenants AS
SELECT key('t', n) AS id, 'Tenant ' || n AS name, (enum_range(NULL::plan))[CASE WHEN n < 10 THEN 3 WHEN n < 90 THEN 2 ELSE 1 END] AS plan,
       ('{UTC,America/New_York,Europe/Berlin,Asia/Kolkata,America/Los_Angeles,Australia/Sydney}'::text[])[1 + n % 6] AS time_zone
FROM generate_series(1, 500) n;

CREATE TABLE users AS
SELECT key('u', n) AS id, key('t', tenant_of(n)) AS tenant_id, 'user' || n || '@' || ('{mail,post,work,home}'::text[])[1 + n % 4] || '.example' AS email,
       ('{US,DE,IN,BR,GB,JP,FR}'::text[])[1 + n * n % 7] AS country, timestamptz '2023-01-01' + n * 7 % 700 * interval '1 day' AS created_at,
       CASE WHEN n % 23 = 0 THEN timestamptz '2024-12-01' END AS deleted_at, ('{beta,admin,trial,mobile,api}'::text[])[1 + n % 4 : n % 6] AS tags
FROM generate_series(0, :rows::bigint / 100) n;

CREATE TABLE projects AS
SELECT key('p', n) AS id, key('t', tenant_of(n)) AS tenant_id, 'Project ' || n AS name, n % 11 = 0 AS is_archived FROM generate_series(0, 10006) n;

CREATE TABLE products AS
SELECT key('s', n) AS id, 'SKU-' || n AS sku, ('{books,games,garden,music,sport,tools,toys}'::text[])[1 + n % 7] AS category,
       (1 + n * 37 % 200 - 0.01)::numeric(10, 2) AS price
FROM generate_series(0, 4999) n;

CREATE TABLE events (
    id bigint NOT NULL, tenant_id uuid NOT NULL, user_id uuid NOT NULL, project_id uuid NOT NULL, kind event_kind NOT NULL,
    created_at timestamptz NOT NULL, duration_ms int, properties jsonb NOT NULL);
CREATE TABLE orders (
    id uuid NOT NULL, tenant_id uuid NOT NULL, user_id uuid NOT NULL, state order_state NOT NULL, total numeric(12, 2) NOT NULL,
    created_at timestamptz NOT NULL, coupons jsonb NOT NULL);
CREATE TABLE order_items (id bigint NOT NULL, order_id uuid NOT NULL, product_id uuid NOT NULL, quantity int NOT NULL, price numeric(10, 2) NOT NULL);
CREATE TABLE tickets (
    id bigint NOT NULL, tenant_id uuid NOT NULL, user_id uuid NOT NULL, priority smallint NOT NULL, opened_at timestamptz NOT NULL, closed_at timestamptz);
