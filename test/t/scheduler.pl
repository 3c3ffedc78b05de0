# pg_gpu.scheduler: with least_loaded, unequal devices all help, each as much as it can.
use strict;
use warnings;
use Cluster;
use Faults;
use Offload;
use Test::More;

need_stand_in();
my $cluster = Cluster->new('pg_gpu.loader_threads' => 8);
$cluster->start(faulty_driver($cluster, 2));
$cluster->create_items(40000);
$cluster->wait_for_service;
my $stock = stock_rows($cluster);

# Runs the scan in several sessions, and returns each device's share of the pages.
sub shares {
    my ($sessions, $setup) = @_;
    $cluster->query('SELECT pg_stat_gpu_reset()');
    my @sessions = map { $cluster->session } 1 .. $sessions;
    $_->start(($setup // $STREAM) . "; $SCAN") for @sessions;
    is(scalar(grep { $_->result eq $stock } @sessions), $sessions, 'the rows are right');
    is($cluster->query('SELECT sum(fallbacks) FROM pg_stat_gpu'), 0, 'with no fallback');
    return @{ $cluster->device_column('(pages_streamed + pages_resident) / sum(pages_streamed + pages_resident) OVER ()') };
}

is($cluster->query('SHOW pg_gpu.scheduler'), 'round_robin', 'devices take turns by default');
like($cluster->try_query(q{ALTER SYSTEM SET pg_gpu.scheduler = 'random'}), qr/22023.*round_robin, least_loaded/s, 'another name is refused');
set_fault($cluster, 'deform', 'dawdle', 1);
cmp_ok((shares(1))[1], '>', 0.4, 'so a slow card gets half of the pages');

my $service = $cluster->wait_for_service;
$cluster->reload('pg_gpu.scheduler' => 'least_loaded');
cmp_ok((shares(1))[1], '<', 0.25, 'with least_loaded it gets few');
is($cluster->wait_for_service, $service, 'and the change needs no new service');

# Only a fixed delay makes them equal: otherwise their speeds are those of whichever thread gets a core.
set_fault($cluster, 'deform', 'dawdle');
for my $devices ('0, 1', '0, 0') {
    $cluster->reload_service('pg_gpu.devices' => $devices);
    cmp_ok($_, '>', 0.1, "$devices: each of two equal devices helps") for shares(4);
}
end_fault($cluster);

$cluster->reload_service('pg_gpu.devices' => '0, cpu');
cmp_ok($_, '>', 0, 'a card and the CPU device both help') for shares(4);
my $CACHED = "$STREAM; SET pg_gpu.enable_cache = on";
is((shares(1, $CACHED))[1] + 0, 0, 'but pages that are to be kept go to the card');
is((shares(1, $CACHED))[1] + 0, 0, 'and resident chunks to where their segments are');
is($cluster->query('SELECT sum(pages_streamed) FROM pg_stat_gpu'), 0, 'with nothing streamed');

done_testing;
