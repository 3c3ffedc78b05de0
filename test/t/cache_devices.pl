# Segments spread over all devices, each with its own limit, and their rows still come in heap order.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster('pg_gpu.chunk_size' => '128kB', 'pg_gpu.cache_size' => '16MB');
my $device = $cluster->device_column('kind')->[0] eq 'cuda' ? '0' : 'cpu';
$cluster->reload_service('pg_gpu.devices' => "$device,$device");
$cluster->query("DROP TABLE items; CALL create_pages('items', 320)");

trace_is($cluster, 'not cached 320, kept 320', 'a scan fills two devices');
is($cluster->query('SELECT device_id, pages_resident > 50 FROM pg_stat_gpu_cache ORDER BY 1'), "0|t\n1|t",
    'each has a share');
is_deeply($cluster->device_column('cache_limit / 1024 / 1024, cache_bytes > 0'), [ ('16|t') x 2 ], 'and a limit of its own');
trace_is($cluster, 'resident 320', 'their rows are merged in order');
is_deeply($cluster->device_column('pages_resident > 50'), [qw(t t)], 'and both did the work');

for my $round (1, 2) {
    $cluster->query("UPDATE items SET k = k + 1 WHERE id % (22 * 20) = $round * 100");
    trace_is($cluster, qr/^resident \d+, changed (\d+), kept \1$/, 'also with stale pages between them');
    trace_is($cluster, 'resident 320', 'and with those pages refilled on either');
}
trace_is($cluster, 'resident 320', 'a limit stops in the right place', "$ROWS LIMIT 10 OFFSET 6320");
trace_is($cluster, qr/^resident 320, heap fetches/, 'heap fetches are in order too', 'SELECT ctid FROM items WHERE k = 1');

my $WALK = "BEGIN; DECLARE c SCROLL CURSOR FOR $ROWS; FETCH 700 FROM c; FETCH BACKWARD 400 FROM c; FETCH ALL FROM c; COMMIT";
my $session = $cluster->session;
$session->query('SET pg_gpu.enabled = on; SET pg_gpu.force = on');
ok($session->query($WALK) eq $cluster->query($WALK), 'a cursor turns around');

$session->query('SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
                 SET min_parallel_table_scan_size = 0');
my $PARALLEL = "$ROWS AND on_host(id) > 0 ORDER BY id";
like($session->query("EXPLAIN $PARALLEL"), qr/Parallel Custom Scan/, 'a parallel scan');
trace_is($session, 'resident 320', 'takes each page of each device once', $PARALLEL);

done_testing;
