# GpuScan takes part in serializable conflict detection, also for rows that the device discards.
# Each session writes what the other's filter would have matched, so one of them must fail.

setup {
	CREATE EXTENSION IF NOT EXISTS pg_gpu;
	CREATE TABLE mark AS SELECT sum(chunks) AS chunks, sum(fallbacks) AS fallbacks FROM pg_stat_gpu;
	CREATE TABLE doctors AS SELECT id, id % 700 = 0 AS on_call FROM generate_series(1, 1500) id;
	CREATE TABLE nurses AS TABLE doctors;
}
teardown { DROP TABLE mark, doctors, nurses; }

session first
setup { SET pg_gpu.force = on; SET pg_gpu.chunk_size = '8kB'; BEGIN ISOLATION LEVEL SERIALIZABLE; }
step read_doctors { SELECT id FROM doctors WHERE on_call; }
step add_nurse { INSERT INTO nurses VALUES (2000, true); }
step commit_first { COMMIT; }
step offloaded {
	SELECT sum(s.chunks) > min(m.chunks) AND sum(s.fallbacks) = min(m.fallbacks) AS offloaded FROM pg_stat_gpu s, mark m;
}

session second
setup { SET pg_gpu.force = on; SET pg_gpu.chunk_size = '8kB'; BEGIN ISOLATION LEVEL SERIALIZABLE; }
step read_nurses { SELECT id FROM nurses WHERE on_call; }
step add_doctor { INSERT INTO doctors VALUES (2000, true); }
step call_doctor { UPDATE doctors SET on_call = true WHERE ctid = '(0,1)'; }
step commit_second { COMMIT; }

# The reads come first, so their predicate locks find the conflict.
permutation read_doctors read_nurses add_nurse add_doctor commit_first commit_second offloaded
permutation read_doctors read_nurses add_nurse call_doctor commit_first commit_second offloaded

# The writes come first, so the scans find it, in tuples that they cannot see.
permutation add_nurse add_doctor read_doctors read_nurses commit_first commit_second offloaded
permutation add_nurse call_doctor read_doctors read_nurses commit_first commit_second offloaded

# A conflict in one direction is no failure.
permutation read_doctors read_nurses add_doctor commit_second commit_first offloaded
