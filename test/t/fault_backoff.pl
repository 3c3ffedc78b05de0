# A card that keeps failing is tried less and less often and logged once, while the other carries on.
use strict;
use warnings;
use Cluster;
use Faults;
use Test::More;

my ($cluster, $workload) = faulty_cluster(2);

sub of_device { return $cluster->query("SELECT $_[1] FROM pg_stat_gpu WHERE device_id = $_[0]") }
sub failures_logged { return scalar $cluster->log_lines(qr/pg_gpu: device \d .* failed/) }

sub keeps_failing {
    my ($name, $call, $action, $error) = @_;
    $workload->survives("a card that $name", sub {
        my $logged = failures_logged();
        my $restarts = of_device(1, 'restarts');
        set_fault($cluster, $call, $action, 1);
        $cluster->poll("SELECT restarts >= $restarts + 5 AND state = 'failed' FROM pg_stat_gpu WHERE device_id = 1");
        like(of_device(1, 'last_error'), $error, 'the view shows it as failed, and why');

        # After five failures, the next try is four seconds away.
        my ($chunks, $later_restarts) = split /\|/, of_device(0, 'chunks, restarts');
        $cluster->poll("SELECT chunks > $chunks + 20 FROM pg_stat_gpu WHERE device_id = 0");
        is(of_device(0, 'state, restarts'), "ready|$later_restarts", 'the other card carries on meanwhile');
        is(failures_logged() - $logged, 1, 'one line is logged');

        $chunks = of_device(1, 'chunks');
        end_fault($cluster);
        $cluster->poll("SELECT chunks > $chunks FROM pg_stat_gpu WHERE device_id = 1");
    });
    return;
}

keeps_failing('faults', 'deform', 'ILLEGAL_ADDRESS', qr/CUDA_ERROR_ILLEGAL_ADDRESS/);
keeps_failing('crashes the driver', 'select_rows', 'crash', qr/the service crashed while using it/);
$cluster->reload('pg_gpu.device_timeout' => '1500ms');
keeps_failing('hangs the driver', 'select_rows', 'hang', qr/longer than pg_gpu.device_timeout/);

$workload->survives('a chunk that never ends', sub {
    my $restarts = of_device(0, 'restarts');
    set_fault($cluster, 'cuEventQuery', 'NOT_READY', 0);
    $cluster->poll("SELECT restarts > $restarts FROM pg_stat_gpu WHERE device_id = 0");
    like(of_device(0, 'last_error'), qr/longer than pg_gpu.device_timeout/, 'is held against its card');
    end_fault($cluster);
});

$cluster->reload('pg_gpu.device_timeout' => '100ms');
set_fault($cluster, 'cuCtxCreate', 'hang', 1);
kill 'KILL', of_device(0, 'service_pid');
$cluster->poll(q{SELECT last_error = 'it did not open in time' FROM pg_stat_gpu WHERE device_id = 1});
$cluster->reload('pg_gpu.device_timeout' => '10s');
$workload->survives('the other card works while one hangs in being opened', sub { });

done_testing;
