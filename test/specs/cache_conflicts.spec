# Transactions conflict over a resident table as they do over any other: a row that changes under a statement is
# judged again, and serializable write skew is found.

setup {
	CREATE EXTENSION IF NOT EXISTS pg_gpu;
	CREATE TABLE accounts (id int, balance int) WITH (autovacuum_enabled = off);
	INSERT INTO accounts SELECT id, CASE WHEN id % 1000 = 0 THEN 100 ELSE 1 END FROM generate_series(1, 3000) id;
}
# Until autovacuum, or any other older writer, lets every page be kept.
setup {
	DO $$ BEGIN
		WHILE gpu_cache_load('accounts') < pg_relation_size('accounts') / 8192 LOOP PERFORM pg_sleep(0.01); END LOOP;
	END $$;
	CREATE TABLE mark AS SELECT sum(pages_resident) AS pages FROM pg_stat_gpu;
}
teardown { DROP TABLE mark, accounts; }

session writer
setup { SET pg_gpu.enabled = off; }
step hold { BEGIN; SELECT id FROM accounts WHERE id = 2000 FOR UPDATE; }
step drain { UPDATE accounts SET balance = 10 WHERE id = 2000; }
step raise { UPDATE accounts SET balance = 200 WHERE id IN (2000, 2500); }
step remove { DELETE FROM accounts WHERE id = 3000; }
step read_other { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT balance FROM accounts WHERE ctid = '(0,1)'; }
step commit { COMMIT; }

session scanner
setup { SET pg_gpu.force = on; }
step update { UPDATE accounts SET balance = balance + 1 WHERE balance > 50 RETURNING *; }
step lock { SELECT * FROM accounts WHERE balance > 50 FOR UPDATE; }
step read { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT id FROM accounts WHERE balance > 50; }
step write_other { UPDATE accounts SET balance = 2 WHERE ctid = '(0,1)'; }
step end { COMMIT; }
step resident { SELECT sum(pages_resident) > min(pages) AS resident FROM pg_stat_gpu, mark; }

# A lock makes no page stale, so the statement has all its rows from the device when it starts to wait.
permutation hold update drain remove commit resident
permutation hold update raise commit resident
permutation hold lock drain commit resident
permutation hold lock raise remove commit resident

permutation read_other drain read write_other commit end resident
permutation read read_other drain write_other commit end resident
