-- Writes, and does not commit. An inserted row, unlike an updated one, blocks no other writer.
BEGIN;
INSERT INTO lineitem (l_orderkey, l_partkey, l_suppkey, l_linenumber) VALUES (0, 77777, 1, 1);
\sleep 2000 s
ROLLBACK;
