# The service never outlives the server or keeps it from starting again.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

my $cluster = Cluster->new;
$cluster->start;
$cluster->create_items(2000);

sub is_gone { return read_file("/proc/$_[0]/status") !~ /^State:\s+[^Z]/m }

for my $mode (qw(fast immediate)) {
    my $service = $cluster->wait_for_service;
    kill 'STOP', $service;
    $cluster->stop($mode);
    ok(wait_until('the service is gone', sub { is_gone($service) }), "a $mode shutdown ends even a hung service");
    $cluster->start;
    $cluster->wait_for_service;
    offload_ok($cluster, "offload works after a $mode shutdown");
}

my $service = $cluster->wait_for_service;
my $victim = $cluster->session;
kill 'KILL', $victim->query('SELECT pg_backend_pid()');
wait_until('the server has recovered', sub { $cluster->log_lines(qr/ready to accept connections/) == 2 });
$cluster->wait_for_service($service);
ok(is_gone($service), 'a crash restart replaces the service');
offload_ok($cluster, 'offload works after a crash restart');

done_testing;
