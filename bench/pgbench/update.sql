-- Updates a random row of the first :pages pages, by ctid since the table has no index. A full page has over 40 rows.
\set page random(0, :pages - 1)
\set item random(1, 40)
\set supplier random(1, 10000)
UPDATE lineitem SET l_suppkey = :supplier WHERE ctid = format('(%s,%s)', :page::int, :item::int)::tid;
