-- The primary keys, and the three more indexes without which stock takes hours.
CREATE UNIQUE INDEX lineitem_key ON lineitem (l_orderkey, l_linenumber); ALTER TABLE lineitem ADD PRIMARY KEY USING INDEX lineitem_key;
CREATE INDEX ON lineitem (l_partkey, l_suppkey);
ALTER TABLE orders ADD PRIMARY KEY (o_orderkey); CREATE INDEX ON orders (o_custkey);
ALTER TABLE partsupp ADD PRIMARY KEY (ps_partkey, ps_suppkey); CREATE INDEX ON partsupp (ps_suppkey);
ALTER TABLE customer ADD PRIMARY KEY (c_custkey);
ALTER TABLE part ADD PRIMARY KEY (p_partkey);
ALTER TABLE supplier ADD PRIMARY KEY (s_suppkey);
ALTER TABLE nation ADD PRIMARY KEY (n_nationkey);
ALTER TABLE region ADD PRIMARY KEY (r_regionkey);
