# EvalPlanQual: a row that changed while GpuScan's statement waited for it is judged by its new version.

setup {
	CREATE EXTENSION IF NOT EXISTS pg_gpu;
	CREATE TABLE mark AS SELECT sum(chunks) AS chunks, sum(fallbacks) AS fallbacks FROM pg_stat_gpu;
	CREATE TABLE accounts AS SELECT id, CASE WHEN id % 500 = 0 THEN 100 ELSE 1 END AS balance FROM generate_series(1, 1500) id;
	CREATE TABLE floors AS SELECT id, 50 AS floor FROM accounts;
	CREATE FUNCTION on_host(int) RETURNS int VOLATILE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
}
teardown { DROP TABLE mark, accounts, floors; DROP FUNCTION on_host; }

session writer
setup { SET pg_gpu.enabled = off; BEGIN; }
step drain { UPDATE accounts SET balance = 10 WHERE id = 1000; }
step raise { UPDATE accounts SET balance = 200 WHERE id IN (999, 1000); }
step zero { UPDATE accounts SET balance = 0 WHERE id = 1000; }
step remove { DELETE FROM accounts WHERE id = 1000; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session scanner
setup { SET pg_gpu.force = on; SET pg_gpu.chunk_size = '8kB'; }
step repeatable { SET default_transaction_isolation = 'repeatable read'; }
step update { UPDATE accounts SET balance = balance + 1 WHERE balance > 50 RETURNING *; }
step delete { DELETE FROM accounts WHERE balance > (SELECT 50) RETURNING *; }
step lock { SELECT * FROM accounts WHERE balance > 50 FOR UPDATE; }
step lock_split { SELECT * FROM accounts WHERE balance > 50 AND on_host(balance) < 150 FOR UPDATE; }
step lock_dividing { SELECT * FROM accounts WHERE 1000 / balance < 20 FOR UPDATE; }
step lock_joined {
	SELECT * FROM accounts a JOIN floors f USING (id) WHERE balance > 5 AND floor > 5 AND balance > floor ORDER BY id FOR UPDATE OF a;
}
step update_joined {
	UPDATE accounts a SET balance = balance + floor FROM floors f WHERE a.id = 1000 AND f.id = 1000 AND balance > floor RETURNING a.*;
}
step skip_locked { SELECT * FROM accounts WHERE balance > 50 FOR UPDATE SKIP LOCKED; }
step read_committed { RESET default_transaction_isolation; }
step offloaded {
	SELECT sum(s.chunks) > min(m.chunks) AND sum(s.fallbacks) = min(m.fallbacks) AS offloaded FROM pg_stat_gpu s, mark m;
}

permutation drain update commit offloaded
permutation raise update commit offloaded
permutation remove update commit offloaded
permutation drain update rollback offloaded
permutation drain delete commit offloaded
permutation raise delete commit offloaded
permutation drain lock commit offloaded
permutation raise lock_split commit offloaded
permutation zero lock_dividing commit offloaded
permutation drain lock_joined commit offloaded
permutation raise lock_joined commit offloaded
permutation raise update_joined commit offloaded
permutation drain skip_locked commit offloaded
permutation repeatable raise update commit read_committed offloaded
