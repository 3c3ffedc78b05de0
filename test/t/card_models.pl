# What differs between cards: how fast they are with doubles, and whether they are MIG instances.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

need_stand_in();
my $cluster = Cluster->new(jit => 'off', 'pg_gpu.force' => 'on');
$cluster->start(stand_in_driver(1));
$cluster->query('CREATE EXTENSION pg_gpu; CREATE TABLE t AS SELECT id, id::float8 AS x FROM generate_series(1, 9000) id; ANALYZE');

sub attribute { return $cluster->query("SELECT value FROM gpu_info() WHERE attribute = '$_[0]'") }

# What the clause costs beyond one of as many operations on integers. The difference leaves out what a card is measured at.
sub excess_cost {
    my ($setting) = @_;
    my @costs = map { $cluster->query("SET $setting; EXPLAIN SELECT count(*) FROM t WHERE $_") =~ /Gpu\w+\).*?\.\.([\d.]+)/ }
      'x * x * x * x * x * x * x < 0', 'id # id # id # id # id # id # id < 0';
    return $costs[0] - $costs[1];
}

$cluster->query(q{SELECT gpu_cache_load('t')});
is(excess_cost("pg_gpu.enable_query = $_"), 0, "doubles cost no more on a card for servers, with whole queries $_") for qw(on off);
like(attribute('uuid'), qr/^GPU-/, 'a whole card has its own kind of UUID');

$cluster->restart(stand_in_driver(2), STAND_IN_CUDA_DOUBLES => 64, STAND_IN_CUDA_MIG => 1);
$cluster->reload_service('pg_gpu.devices' => 'mig-00000001-0000-0000-0000-000000000000');
is(attribute('uuid'), 'MIG-00000001-0000-0000-0000-000000000000', 'a MIG instance is chosen by its UUID');
is(attribute('floats for each double'), 64, 'a card says that it is slow with doubles');
$cluster->query(q{SELECT gpu_cache_load('t')});
cmp_ok(excess_cost("pg_gpu.enable_query = $_"), '>', 0, "which then cost more, with whole queries $_") for qw(on off);

done_testing;
