# What the service finds and logs at start: no driver, no card, or cards.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;
use File::Temp 'tempdir';

need_stand_in();
my $cluster = Cluster->new;

# The loader gives up at a file that is no library, so this hides a real driver too.
my $no_driver = tempdir(CLEANUP => 1);
open my $empty, '>', "$no_driver/libcuda.so.1" or die $!;
close $empty;

sub uses_cpu_device {
    my ($reason) = @_;
    $cluster->wait_for_service;
    is_deeply($cluster->device_column('kind, state'), ['cpu|ready'], "$reason: the CPU device is used");
    offload_ok($cluster, "$reason: scans run on it");
    is(scalar $cluster->log_lines(qr/pg_gpu: .*using the CPU device/), 1, "$reason: one line says so");
    is_deeply([ $cluster->log_lines(qr/WARNING:|ERROR:/) ], [], "$reason: there is no complaint");
    return;
}

$cluster->start(LD_LIBRARY_PATH => $no_driver);
$cluster->create_items(2000);
uses_cpu_device('no driver');
$cluster->restart(stand_in_driver(0));
uses_cpu_device('no card');
$cluster->restart(stand_in_driver(2), CUDA_VISIBLE_DEVICES => '');
uses_cpu_device('no visible card');

$cluster->restart(stand_in_driver(2));
my $service = $cluster->wait_for_service;
is_deeply($cluster->device_column('name, kind, state'), [ map { "Stand-in GPU $_|cuda|ready" } 0, 1 ],
    'auto means every card');
offload_ok($cluster, 'scans run on the cards');
ok(scalar $cluster->log_lines(qr/pg_gpu: .*Stand-in GPU $_/), "card $_ is logged") for 0, 1;
cmp_ok(scalar $cluster->log_lines(qr/pg_gpu: (?=.*registers)(?=.*PTX)/), '>=', 2,
    'the kernels are logged with their registers and PTX version');
is(scalar $cluster->log_lines(qr/using the CPU device/), 0, 'the CPU device is not announced');

my %listed = map { $_ => 1 } split /\n/, $cluster->query(q{SELECT lower(attribute) FROM gpu_info(1) WHERE value <> ''});
is_deeply([ grep { !$listed{$_} } split /,\s+/, 'name, kind, compute capability, multiprocessors, warp size,
    core clock, global memory size, free memory, bus width, memory clock, peak bandwidth, shared memory,
    constant memory, l2 size, largest block, largest grid, threads per multiprocessor, registers per block,
    integrated memory, unified addressing, host mapping, concurrent kernels, concurrent copies, compute mode,
    kernel timeout, pci bus id, pci device id, driver version' ], [], 'gpu_info has all attributes of a card');

like(read_file("/proc/$service/maps"), qr/libcuda/, 'the service has loaded the driver');
my $session = $cluster->session;
$session->query("$STREAM; $SCAN; SELECT * FROM gpu_info()");
my $backend_maps = read_file('/proc/' . $session->query('SELECT pg_backend_pid()') . '/maps');
ok($backend_maps =~ /pg_gpu/ && $backend_maps !~ /libcuda/, 'a backend has not');

done_testing;
