-- The keys, and the indexes that the application's own pages need.
ALTER TABLE events ADD PRIMARY KEY (id);
CREATE INDEX ON events (tenant_id, created_at);
CREATE INDEX ON events (user_id);
CREATE INDEX ON events (created_at);
ALTER TABLE orders ADD PRIMARY KEY (id); CREATE INDEX ON orders (tenant_id, created_at); CREATE INDEX ON orders (user_id, created_at);
ALTER TABLE order_items ADD PRIMARY KEY (id); CREATE INDEX ON order_items (order_id); CREATE INDEX ON order_items (product_id);
ALTER TABLE tickets ADD PRIMARY KEY (id); CREATE INDEX ON tickets (tenant_id); CREATE INDEX ON tickets (user_id);
ALTER TABLE users ADD PRIMARY KEY (id); CREATE INDEX ON users (tenant_id); CREATE UNIQUE INDEX ON users (email);
ALTER TABLE projects ADD PRIMARY KEY (id); CREATE INDEX ON projects (tenant_id);
ALTER TABLE tenants ADD PRIMARY KEY (id);
ALTER TABLE products ADD PRIMARY KEY (id);
