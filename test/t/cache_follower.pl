# A follower that lags, ends or loses its place costs speed, never rows, and writers do not wait for it.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster(min_wal_size => '32MB', max_wal_size => '32MB');
$cluster->query("SELECT load('items')");
my $follower = follower_pid($cluster);

stop_follower($cluster);
$cluster->query('DELETE FROM items WHERE id = 1');
trace_is($cluster, qr/^bypassed: the follower lags/, 'a scan streams if the follower lags');
cmp_ok($cluster->query('SELECT max(follower_lag) FROM pg_stat_gpu'), '>', 0, 'pg_stat_gpu shows the lag');
my $node = $cluster->analyzed($ROWS, 'SET pg_gpu.enabled = on; SET pg_gpu.force = on');
cmp_ok($node->{'Follower Wait Time'}, '>', 10, 'and EXPLAIN shows how long it waited');
like($cluster->try_query("SET pg_gpu.enabled = on; SET pg_gpu.force = on; SET statement_timeout = '100ms'; $ROWS"),
    qr/ERROR:  57014/, 'the wait can be interrupted');
is($cluster->query("SET pg_gpu.debug_cache_rules = no_follower; SELECT trace_now('$ROWS')"),
    "FAILED, the rows are not stock's", 'without it, the deleted row would come back');
kill 'CONT', $follower;
trace_is($cluster, 'resident 99, changed 1, kept 1', 'the follower catches up');
$cluster->poll('SELECT max(follower_lag) = 0 FROM pg_stat_gpu');

stop_follower($cluster);
$cluster->query('DELETE FROM items WHERE id = 100; SELECT pg_switch_wal()');
$cluster->query('DELETE FROM items WHERE id = 200');
$cluster->query('SELECT pg_switch_wal(); CHECKPOINT') for 1 .. 3;
kill 'CONT', $follower;
wait_until('the follower says so', sub { $cluster->log_lines(qr/pg_gpu: the follower lost its place/) });
is(cached($cluster), 'nothing', 'the cache is dropped when unread WAL was recycled');
trace_is($cluster, 'not cached 100, kept 100', 'and filled again');
$cluster->query('DELETE FROM items WHERE id = 300');
trace_is($cluster, 'resident 99, changed 1, kept 1', 'and followed again');

# The WAL writer flushes only the whole pages of an open transaction.
my $writer = $cluster->session;
my $end = $writer->query(q{BEGIN; SELECT pg_logical_emit_message(true, 'test', repeat('x', 100000))});
$cluster->poll("SELECT pg_current_wal_flush_lsn() > '$end'::pg_lsn - 50000");
my $wakes = sub { (read_file("/proc/$follower/status") =~ /^voluntary_ctxt_switches:\s+(\d+)/m)[0] };
my $earlier_wakes = $wakes->();
sleep 1;
cmp_ok($wakes->() - $earlier_wakes, '<', 40, 'it rests while the flushed WAL ends inside a record');
$writer->query('DELETE FROM items WHERE id = 350; COMMIT');
trace_is($cluster, 'resident 99, changed 1, kept 1', 'and then reads on');

kill 'TERM', $follower;
wait_until('the follower has gone', sub { !-e "/proc/$follower" });
$cluster->query('DELETE FROM items WHERE id = 400');
trace_is($cluster, qr/^(?:resident|not cached|bypassed)/, 'a scan is right with no follower');
follower_pid($cluster, $follower);
$cluster->query("SELECT load('items'); DELETE FROM items WHERE id = 500");
trace_is($cluster, 'resident 99, changed 1, kept 1', 'and another takes over');

# The logical replication launcher and the supervisor take the only two slots.
$cluster->query('ALTER SYSTEM SET max_worker_processes = 2');
$cluster->restart;
$cluster->wait_for_service;
$cluster->query("SELECT load('items'); DELETE FROM items WHERE id = 600");
trace_is($cluster, qr/^bypassed: the follower is not running/, 'a follower that found no worker slot is named');

done_testing;
