# 200 scans that are all under way leave each other enough of 16 MB of shared buffers.
use strict;
use warnings;
use Cluster;
use Test::More;

my $SCANS = 200;
my $cluster = Cluster->new(max_connections => $SCANS + 10, shared_buffers => '16MB', jit => 'off');
$cluster->start;
$cluster->create_items(100000);
$cluster->query('VACUUM ANALYZE items');
$cluster->wait_for_service;
my $QUERY = 'SELECT ctid FROM items WHERE id % 5000 = 3';
my $stock = $cluster->query("SET pg_gpu.enabled = off; $QUERY");

my @sessions = map { $cluster->session } 1 .. $SCANS;
for my $i (keys @sessions) {
    # The smallest chunks are read in place even here.
    my $settings = sprintf q{SET pg_gpu.enable_cache = %s; SET pg_gpu.chunk_size = '%s'}, $i % 2 ? 'on' : 'off',
      $i % 4 ? '8MB' : '16kB';
    $sessions[$i]->start("SET pg_gpu.force = on; $settings; BEGIN; DECLARE c CURSOR FOR $QUERY; FETCH 1 FROM c");
}
my @rows = map { $_->result } @sessions;
$cluster->query('CREATE EXTENSION pg_buffercache');
cmp_ok($cluster->query('SELECT sum(pinning_backends) FROM pg_buffercache'), '<=', 2048 / 2, 'at most half can be pinned');

$_->start('FETCH ALL FROM c; COMMIT') for @sessions;
is_deeply([ grep { $_ ne $stock } map { "$rows[$_]\n" . $sessions[$_]->result } keys @sessions ], [], "all get stock's rows");
is($cluster->query('SELECT sum(pages_in_place) > 0 AND sum(pages_streamed + pages_resident) > 200 * 100 FROM pg_stat_gpu'),
    't', 'from a device');
is($cluster->pinned_pages('items'), 0, 'and leave no pin');

done_testing;
