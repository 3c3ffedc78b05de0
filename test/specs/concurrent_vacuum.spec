# An idle cursor holds no pin, so it does not block VACUUM FREEZE, and it still returns the right
# rows after VACUUM has moved the tuples within their pages.

setup {
	CREATE EXTENSION IF NOT EXISTS pg_gpu;
	CREATE TABLE mark AS SELECT sum(chunks) AS chunks, sum(fallbacks) AS fallbacks FROM pg_stat_gpu;
	CREATE TABLE items WITH (autovacuum_enabled = off) AS SELECT id, repeat('x', id % 7) AS t FROM generate_series(1, 3000) id;
}
setup { DELETE FROM items WHERE id % 3 = 0; }
teardown { DROP TABLE mark, items; }

# The tester does not notice a wait for a pin, so a timeout ends one.
session cleaner
setup { SET statement_timeout = '10s'; }
step update { UPDATE items SET t = 'changed' WHERE id % 100 = 1; }
step freeze { VACUUM (FREEZE, DISABLE_PAGE_SKIPPING, TRUNCATE off) items; }

session scanner
setup { SET pg_gpu.force = on; SET pg_gpu.chunk_size = '32kB'; SET pg_gpu.read_in_place = on; }
step declare { BEGIN; DECLARE idle CURSOR FOR SELECT * FROM items WHERE id % 100 = 1; }
step forward { FETCH 4 FROM idle; }
step backward { FETCH BACKWARD 7 FROM idle; }
step end { COMMIT; }
step offloaded {
	SELECT sum(s.chunks) > min(m.chunks) AND sum(s.fallbacks) = min(m.fallbacks) AS offloaded FROM pg_stat_gpu s, mark m;
}

permutation declare forward freeze forward backward end offloaded
permutation declare forward update freeze forward backward end offloaded
