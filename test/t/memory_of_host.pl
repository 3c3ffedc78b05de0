# pg_gpu takes little of the host's memory, within the limits of its control group, and gives back what it no longer needs.
use strict;
use warnings;
use Cluster;
use File::Basename 'dirname';
use File::Path qw(make_path remove_tree);
use File::Temp 'tempdir';
use Offload;
use Test::More;

my $MB = 1024**2;
my $root = tempdir(CLEANUP => 1);

# Makes up the machine that the service sees. It has 8 GB available.
sub describe_host {
    my (%files) = ('proc/meminfo' => "MemTotal: 9999999 kB\nMemAvailable:    8388608 kB", @_);
    remove_tree("$root/sys", "$root/proc/self");
    for my $name (keys %files) {
        make_path(dirname("$root/$name"));
        open my $file, '>', "$root/$name.new" or die $!;
        print $file "$files{$name}\n";
        close $file or die $!;
        rename "$root/$name.new", "$root/$name" or die $!;
    }
    return;
}

sub limit_host_to { return describe_host('proc/self/cgroup' => '0::/', 'sys/fs/cgroup/memory.max' => $_[0] * $MB, 'sys/fs/cgroup/memory.current' => 0) }

describe_host();
my $cluster = Cluster->new('pg_gpu.debug_system_root' => $root, 'pg_gpu.devices' => 'cpu', 'pg_gpu.queue_size' => '32MB',
    shared_buffers => '256MB');
$cluster->start;
$cluster->create_items(20000);

sub new_service {
    my $old = $cluster->wait_for_service;
    kill 'KILL', $old;
    return $cluster->wait_for_service($old);
}
sub cache_megabytes { return $cluster->query("SELECT cache_limit / $MB FROM pg_stat_gpu") }
sub reads_in_place { return $cluster->query(q{SELECT value FROM gpu_info() WHERE attribute = 'reads in place'}) }

my ($v2, $v1) = ('sys/fs/cgroup/pods', 'sys/fs/cgroup/memory/pods');
for ([ 'no group', 512 ],
    [ 'a group with no limit', 512, 'proc/self/cgroup' => '0::/pods', "$v2/memory.max" => 'max', "$v2/memory.current" => $MB ],
    [ 'a limit', 40, 'proc/self/cgroup' => '0::/pods', "$v2/memory.max" => 1000 * $MB, "$v2/memory.current" => 360 * $MB ],
    [ 'a limit on a group above', 40, 'proc/self/cgroup' => '0::/pods/db', "$v2/memory.max" => 1000 * $MB,
      "$v2/memory.current" => 360 * $MB, "$v2/db/memory.max" => 'max', "$v2/db/memory.current" => 0 ],
    [ 'a soft limit', 20, 'proc/self/cgroup' => '0::/pods', "$v2/memory.high" => 680 * $MB, "$v2/memory.current" => 360 * $MB ],
    [ 'cached files', 50, 'proc/self/cgroup' => '0::/pods', "$v2/memory.max" => 1000 * $MB, "$v2/memory.current" => 1000 * $MB,
      "$v2/memory.stat" => sprintf("anon 5\ninactive_file %d\nactive_file %d", 500 * $MB, 300 * $MB) ],
    [ 'the first version of groups', 30, 'proc/self/cgroup' => "5:cpu:/\n4:memory:/pods\n0::/", "$v1/memory.limit_in_bytes" => 500 * $MB,
      "$v1/memory.usage_in_bytes" => 120 * $MB, "$v1/memory.stat" => 'total_inactive_file ' . 100 * $MB ])
{
    my ($name, $expected, %files) = @$_;
    describe_host(%files);
    $cluster->reload;
    new_service();
    is(cache_megabytes(), $expected, "with $name, the CPU device's cache gets a sixteenth of what is left");
}

limit_host_to(6);
cmp_ok($cluster->analyzed($SCAN, $STREAM)->{Fallbacks}, '>', 0, 'a chunk whose memory the group lacks is refused');
like($cluster->query('SELECT state, last_error FROM pg_stat_gpu'), qr/^ready\|allocating 4 MB .* 6 MB of available memory/, 'with the reason');
describe_host();
offload_ok($cluster, 'and the next is not');
cmp_ok($cluster->query('SELECT memory_bytes FROM pg_stat_gpu'), '>', 0, 'channels keep their memory after a scan');
$cluster->poll('SELECT memory_bytes = 0 FROM pg_stat_gpu');
offload_ok($cluster, 'but give it back when idle, and take it again');

SKIP: {
    skip 'the stand-in driver was not built', 1 unless -e "$ENV{PG_GPU_TEST_DRIVER}/libcuda.so.1";
    $cluster->configure('pg_gpu.devices' => 'auto');
    $cluster->restart(stand_in_driver(1));
    $cluster->wait_for_service;
    cmp_ok(cache_megabytes(), '>', 800, 'a card gives the cache four fifths of its own memory');
    is(reads_in_place(), 'yes', 'and pins shared buffers where there is room');

    limit_host_to(300);
    new_service();
    is(reads_in_place(), 'no', 'but not where that would take most of what is left');
    is(scalar $cluster->log_lines(qr/cannot read shared buffers in place: pinning \d+ MB would take/), 1, 'which it logs');
    offload_ok($cluster, 'pages are copied instead');

    limit_host_to(40);
    $cluster->restart(stand_in_driver(1));
    $cluster->wait_for_service;
    like($cluster->query('SELECT state, last_error FROM pg_stat_gpu'), qr/^failed\|pinning \d+ MB/, 'without room for the queue, it is not opened');

    limit_host_to(800);
    $cluster->restart(stand_in_driver(1), STAND_IN_CUDA_INTEGRATED => 1);
    $cluster->wait_for_service;
    is(cache_megabytes(), 50, 'an integrated GPU takes as little as the CPU device');
}

done_testing;
