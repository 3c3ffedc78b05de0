# The service is killed, crashes and is stopped at each stage of a chunk, beside running queries.
use strict;
use warnings;
use Cluster;
use Faults;
use Test::More;

my ($cluster, $workload) = faulty_cluster(1);
my @STAGES = qw(cuMemcpyHtoDAsync gather deform select_rows evaluate measure cuMemcpyDtoHAsync cuEventQuery
  pack_columns emit deliver threshold build_index evaluate_query mark_firsts);

for my $action (qw(kill crash stop)) {
    $cluster->reload('pg_gpu.device_timeout' => '800ms') if $action eq 'stop';
    for my $stage (@STAGES) {
        $workload->survives("$action at $stage", sub { strike($cluster, $stage, $action) });
    }
}
is(scalar $cluster->log_lines(qr/ready to accept connections/), 1, 'the server never restarted');

done_testing;
