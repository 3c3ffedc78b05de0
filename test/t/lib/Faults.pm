# Clusters on the stand-in driver, and the faults that it can be told to have. See test/driver/faults.h.
package Faults;

use strict;
use warnings;
use Cluster;
use Exporter 'import';
use Offload;
use Workload;

our @EXPORT = qw(%CUDA_ERROR end_fault faulty_cluster faulty_driver set_fault strike);

our %CUDA_ERROR = (
    OUT_OF_MEMORY => 2, DEVICE_UNAVAILABLE => 46, ECC_UNCORRECTABLE => 214, UNSUPPORTED_PTX_VERSION => 222,
    NOT_READY => 600, ILLEGAL_ADDRESS => 700, LAUNCH_OUT_OF_RESOURCES => 701, LAUNCH_TIMEOUT => 702,
    CONTEXT_IS_DESTROYED => 709, LAUNCH_FAILED => 719, NOT_SUPPORTED => 801, SYSTEM_NOT_READY => 802, SYSTEM_DRIVER_MISMATCH => 803);

sub fault_file { return "$_[0]{folder}/fault" }

sub faulty_driver {
    my ($cluster, $cards) = @_;
    return (stand_in_driver($cards), STAND_IN_CUDA_FAULT => fault_file($cluster));
}

# Returns a running cluster and its workload.
sub faulty_cluster {
    my ($cards, %settings) = @_;
    need_stand_in();
    my $cluster = Cluster->new('pg_gpu.queue_size' => '32MB', jit => 'off', %settings);
    $cluster->start(faulty_driver($cluster, $cards));
    my $workload = Workload->new($cluster);
    $cluster->wait_for_service;
    return ($cluster, $workload);
}

sub set_fault {
    my ($cluster, $call, $action, $card, $times) = @_;
    my $path = fault_file($cluster);
    open my $file, '>', "$path.new" or die $!;
    print $file join(' ', $call, $CUDA_ERROR{$action} // $action, $card // -1, $times // 'always'), "\n";
    close $file or die $!;
    rename "$path.new", $path or die $!;
    return;
}

# The reload forgives the devices, so that one test's failures do not lengthen the back-off of the next.
sub end_fault {
    my ($cluster) = @_;
    unlink fault_file($cluster);
    $cluster->reload;
    return;
}

# Has one call fail, and waits until the service that made it has gone.
sub strike {
    my ($cluster, $call, $action) = @_;
    end_fault($cluster);
    $cluster->poll(q{SELECT bool_and(state = 'ready') FROM pg_stat_gpu});
    my $restarts = $cluster->query('SELECT max(restarts) FROM pg_stat_gpu');
    set_fault($cluster, $call, $action, -1, 'once');
    wait_until("$call is called", sub { !-e fault_file($cluster) });
    $cluster->poll("SELECT max(restarts) > $restarts FROM pg_stat_gpu");
    return;
}

1;
