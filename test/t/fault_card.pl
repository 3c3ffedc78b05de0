# On a real card: a kernel that faults, and another program that takes all the memory.
use strict;
use warnings;
use Cluster;
use IPC::Open2;
use Offload;
use Test::More;
use Workload;

need_stand_in();
my $tools = $ENV{PG_GPU_TEST_DRIVER};
my $cluster = Cluster->new(jit => 'off');
my $trigger = "$cluster->{folder}/trigger";
$cluster->start(LD_AUDIT => "$tools/spoiler.so", SPOILER_TRIGGER => $trigger);
my $workload = Workload->new($cluster);
$cluster->wait_for_service;
plan skip_all => 'there is no card' unless $cluster->device_column('kind')->[0] eq 'cuda';
$cluster->reload_service('pg_gpu.devices' => 0);

$workload->survives('a kernel that reads outside its memory', sub {
    my $service = $cluster->wait_for_service;
    open my $file, '>', $trigger or die $!;
    close $file;
    $cluster->wait_for_service($service);
    like($cluster->query('SELECT last_error FROM pg_stat_gpu'), qr/CUDA_ERROR_ILLEGAL_ADDRESS/, 'the view names the fault');
});

$workload->survives('a card whose memory is taken', sub {
    $workload->wait_for_offload;
    my $service = $cluster->wait_for_service;
    my $hog = open2(my $report, my $leash, "$tools/hog");
    cmp_ok(scalar <$report>, '>', 100, 'another program takes the free memory');
    $cluster->query('CREATE TABLE large AS SELECT s.* FROM steady s, generate_series(1, 400)');
    my $scan = 'SELECT id FROM large WHERE word || id > word || k';
    ok($cluster->query("SET pg_gpu.force = on; $scan") eq stock_rows($cluster, $scan), 'a large scan is right');
    like($cluster->query('SELECT service_pid, state, fallbacks > 0, last_error FROM pg_stat_gpu'),
        qr/^$service\|ready\|t\|.*CUDA_ERROR_OUT_OF_MEMORY/, 'it falls back, and the device stays in use');
    close $leash;
    waitpid $hog, 0;
    $cluster->query(q{SELECT gpu_cache_drop('large')});
});

done_testing;
