# GpuScan sees another session's changes exactly when its isolation level says so.

setup {
	CREATE EXTENSION IF NOT EXISTS pg_gpu;
	CREATE TABLE mark AS SELECT sum(chunks) AS chunks, sum(fallbacks) AS fallbacks FROM pg_stat_gpu;
	CREATE TABLE items AS SELECT id, id % 500 AS k FROM generate_series(1, 1500) id;
}
teardown { DROP TABLE mark, items; }

session writer
setup { SET pg_gpu.enabled = off; }
step write {
	BEGIN;
	DELETE FROM items WHERE id = 500;
	UPDATE items SET k = 1 WHERE id = 1000;
	UPDATE items SET k = 0 WHERE id = 7;
	INSERT INTO items VALUES (2000, 0);
}
step lock { BEGIN; SELECT id FROM items WHERE k = 0 FOR KEY SHARE; }
step commit { COMMIT; }
step rollback { ROLLBACK; }
step vacuum { VACUUM items; }

session scanner
setup { SET pg_gpu.force = on; SET pg_gpu.chunk_size = '8kB'; }
step read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step scan { SELECT id FROM items WHERE k = 0; }
step change_locked { UPDATE items SET k = k * 1 WHERE id = 500; }
step end { COMMIT; }
step offloaded {
	SELECT sum(s.chunks) > min(m.chunks) AND sum(s.fallbacks) = min(m.fallbacks) AS offloaded FROM pg_stat_gpu s, mark m;
}

permutation read_committed scan write scan commit scan vacuum scan end offloaded
permutation read_committed write scan rollback scan end offloaded
permutation repeatable_read scan write scan commit scan vacuum scan end scan offloaded

# The snapshot is taken while the writer runs.
permutation write repeatable_read scan commit scan end scan offloaded

# A row that one session locks and another updates has a multixact for its deleter.
permutation lock scan change_locked scan commit scan offloaded
