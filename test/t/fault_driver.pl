# The errors that the CUDA driver can give, at start and beside running queries.
use strict;
use warnings;
use Cluster;
use Faults;
use Test::More;

my ($cluster, $workload) = faulty_cluster(1);
sub last_error { return $cluster->query('SELECT last_error FROM pg_stat_gpu') }

for ([ select_rows => 'LAUNCH_OUT_OF_RESOURCES', 'cuLaunchKernel' ], [ evaluate_basic => 'LAUNCH_FAILED' ],
    [ cuEventQuery => 'ILLEGAL_ADDRESS' ], [ cuEventQuery => 'LAUNCH_TIMEOUT' ],
    [ cuMemcpyDtoHAsync => 'ECC_UNCORRECTABLE', 'cuMemcpyDtoHAsync' ], [ cuMemGetInfo => 'CONTEXT_IS_DESTROYED', 'cuMemGetInfo' ])
{
    my ($call, $error, $named) = @$_;
    $workload->survives("$error from $call", sub { strike($cluster, $call, $error) });
    $named //= 'cu\w+';
    like(last_error(), qr/^$named failed with CUDA_ERROR_$error/, 'the view names the call and the code');
}

$workload->survives('a card with no free memory', sub {
    strike($cluster, 'deform', 'kill');
    $cluster->wait_for_service;
    set_fault($cluster, 'cuMemAlloc', 'OUT_OF_MEMORY');
    my $service = $cluster->wait_for_service;
    # This needs more memory than any lane has yet.
    my $node = $cluster->analyzed('SELECT * FROM steady WHERE word || word || id = word', 'SET pg_gpu.force = on;
        CREATE TEMP TABLE steady AS SELECT s.* FROM steady s, generate_series(1, 100)');
    cmp_ok($node->{Fallbacks}, '>', 0, 'without memory, chunks fall back');
    is($cluster->query('SELECT state, service_pid FROM pg_stat_gpu'), "ready|$service", 'the device stays in use');
    like(last_error(), qr/cuMemAlloc .* CUDA_ERROR_OUT_OF_MEMORY/, 'and the view says why');
    end_fault($cluster);
});

# Starts a new service under a fault that lasts.
sub reopen {
    set_fault($cluster, @_);
    my $old = $cluster->wait_for_service;
    kill 'KILL', $old;
    $cluster->wait_for_service($old);
    return;
}

for ([ cuCtxCreate => 'DEVICE_UNAVAILABLE' ], [ cuCtxCreate => 'OUT_OF_MEMORY' ],
    [ cuModuleLoadData => 'UNSUPPORTED_PTX_VERSION' ], [ cuMemHostRegister => 'NOT_SUPPORTED' ])
{
    my ($call, $error) = @$_;
    $workload->survives("$error from $call, while the card is opened", sub {
        reopen($call, $error);
        like($cluster->query('SELECT state, last_error FROM pg_stat_gpu'), qr/^failed\|$call failed with CUDA_ERROR_$error/,
            'the device is shown as failed');
        end_fault($cluster);
    });
}

$workload->survives('shared buffers cannot be registered', sub { reopen('cuMemHostRegister/read-only', 'NOT_SUPPORTED') });
is($cluster->query(q{SELECT value FROM gpu_info() WHERE attribute = 'reads in place'}), 'no', 'so pages are copied');

# With no usable card, "auto" means the CPU device.
for ([ 'an old driver', qr/driver is too old/, STAND_IN_CUDA_VERSION => 11080 ],
    [ 'an old card', qr/compute capability 6\.0 is below/, STAND_IN_CUDA_MAJOR => 6 ],
    [ 'a driver that does not match its kernel module', qr/cuInit failed with CUDA_ERROR_SYSTEM_DRIVER_MISMATCH/ ])
{
    my ($name, $cause, %environment) = @$_;
    set_fault($cluster, %environment ? 'nothing' : 'cuInit', 'SYSTEM_DRIVER_MISMATCH');
    $cluster->restart(faulty_driver($cluster, 1), %environment);
    $workload->dismiss;
    $workload->survives($name, sub { $cluster->wait_for_service });
    is($cluster->query('SELECT kind FROM pg_stat_gpu'), 'cpu', 'the CPU device takes over');
    is(scalar $cluster->log_lines($cause), 1, 'and one line says why');
}

done_testing;
