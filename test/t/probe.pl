# gpu_probe() on two cards, and the planner's use of what the service measures when it starts.
use strict;
use warnings;
use Cluster;
use Faults;
use Offload;
use Test::More;

need_stand_in();
my $cluster = Cluster->new('pg_gpu.queue_size' => '16MB');
$cluster->start(faulty_driver($cluster, 2), STAND_IN_CUDA_MEMORY => 128);
$cluster->create_items(100000);
$cluster->wait_for_service;

my $FREE = q{SELECT sum(split_part(value, ' ', 1)::bigint) FROM gpu_info() WHERE attribute = 'free memory'};
my $free = $cluster->query($FREE);
is($cluster->query(q{SELECT string_agg(concat(peer_id, ':', pg_size_pretty(bytes), ':', value > 0), ' ' ORDER BY bytes)
                     FROM gpu_probe(1) WHERE measure = 'peer memory latency'}),
    '0:16 kB:t 0:256 kB:t 0:4096 kB:t 0:32 MB:t 0:256 MB:', "a card measures its peer's memory, as far as there is room");
$cluster->poll("SELECT ($FREE) = $free");
is($cluster->query('SELECT sum(chunks + fallbacks + memory_bytes + queue_bytes) FROM pg_stat_gpu'), 0, 'and leaves nothing behind');

set_fault($cluster, 'gauge', 'dawdle', 0);
like($cluster->try_query(q{SET statement_timeout = '300ms'; SELECT * FROM gpu_probe(0)}), qr/57014/, 'a probe can be cancelled');
end_fault($cluster);
offload_ok($cluster, 'scans go on afterwards');

sub cost { return $cluster->analyzed($SCAN, $STREAM)->{'Total Cost'} }
$cluster->reload_service('pg_gpu.devices' => '0,0');
is($cluster->query(q{SELECT count(value) FROM gpu_probe(0) WHERE peer_id = 1}), 0, 'two contexts on one card are not peers');
my $cost = cost();
set_fault($cluster, 'cuMemcpyHtoDAsync', 'dawdle');
$cluster->reload_service('pg_gpu.devices' => '0');
end_fault($cluster);
like($cluster->query(q{SELECT value FROM gpu_info() WHERE attribute = 'host-to-device bandwidth'}), qr/^0\.0 GB/, 'a slow link is measured at start');
cmp_ok(cost(), '>', 5 * $cost, 'and makes streaming cost more');

$cluster->reload_service('pg_gpu.devices' => 'cpu, 9');
like($cluster->try_query('SELECT * FROM gpu_probe(1)'), qr/ERROR:  55000: GPU device 1 is not ready/, 'a failed device cannot be probed');

done_testing;
