ALTER TABLE days ADD PRIMARY KEY (day_id);
ALTER TABLE shops ADD PRIMARY KEY (shop_id);
ALTER TABLE shoppers ADD PRIMARY KEY (shopper_id);
ALTER TABLE products ADD PRIMARY KEY (product_id);
