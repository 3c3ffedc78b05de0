# The thread settings take effect on reload, and chunks alternate over a device's two contexts.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

my $cluster = Cluster->new;
$cluster->start;
$cluster->create_items(20000);

sub thread_count {
    my ($service, $role) = @_;
    return scalar grep { read_file($_) =~ /^gpu $role \d+$/ } glob "/proc/$service/task/*/comm";
}

for my $counts ([ 5, 1 ], [ 1, 3 ], [ 32, 32 ]) {
    my ($loaders, $pollers) = @$counts;
    my $service = $cluster->reload_service('pg_gpu.loader_threads' => $loaders, 'pg_gpu.poller_threads' => $pollers);
    offload_ok($cluster, "scans run with $loaders loaders and $pollers pollers");
    is(thread_count($service, 'loader'), $loaders, "there are $loaders loaders");
    is(thread_count($service, 'poller'), $pollers, "there are $pollers pollers");
}

for my $setting (qw(loader_threads poller_threads)) {
    like($cluster->try_query("ALTER SYSTEM SET pg_gpu.$setting = $_"), qr/ERROR:  22023: .*"pg_gpu\.$setting"/,
        "$setting = $_ is refused") for 0, 33;
}

# This machine's own device, named twice.
my $device = $cluster->device_column('kind')->[0] eq 'cuda' ? '0' : 'cpu';
$cluster->reload_service(
    'pg_gpu.devices' => "$device,$device", 'pg_gpu.loader_threads' => 2, 'pg_gpu.poller_threads' => 1);
$cluster->query('CREATE TABLE one_page AS SELECT 1 AS id');

sub chunks_by_context {
    my ($sql) = @_;
    my $before = $cluster->device_column('chunks');
    $cluster->query("$STREAM; $sql");
    my $after = $cluster->device_column('chunks');
    return map { $after->[$_] - $before->[$_] } 0, 1;
}

my $turns = join ' ', map { join '', chunks_by_context('SELECT id FROM one_page WHERE id = 1') } 1 .. 4;
like($turns, qr/^(?:10 01 10 01|01 10 01 10)$/, 'single chunks go to the contexts in turn');
my ($first, $second) = chunks_by_context($SCAN);
ok($first > 5 && $second > 5, 'one scan uses both contexts') or diag "$first and $second chunks";
offload_ok($cluster, 'its rows stay in order');

done_testing;
