# Launches that pause wherever they can give the same rows: on this machine's device, and in the stand-in's full warps.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $QUERIES = <<'SQL';
SELECT id, email FROM orders WHERE quantity < 20 AND total > 100
SELECT id FROM orders WHERE email LIKE '%@example%' AND city <> 'Oslo' AND quantity IN (1, 7, 14, 21, 28, 35, 42, 49)
SELECT id FROM orders WHERE upper(email) || city || lower(code) ~ 'B\.\d+@.*OSLO|Lima' AND id * 2 > quantity
SELECT id FROM orders WHERE details @> '{"kind": "web"}' AND sqrt(id) > 9 AND items && '{3, 6}'
SELECT id FROM orders WHERE 100 / (id - 777) < 5 AND city > 'M'
SELECT id FROM orders WHERE email LIKE '%1%' ORDER BY round(total / 3, 1) DESC, id LIMIT 7
SQL

# A warp combines the rows of its common groups, so these have one group, a few, some rare ones and many.
my $AGGREGATES = 'count(*), count(region), sum(quantity), sum(total * discount), avg(total / nullif(region, 5)), '
  . 'min(placed_at), max(region), sum(floor(latitude) / 8)';
my @WHOLE_QUERIES = (
    "SELECT $AGGREGATES FROM orders WHERE quantity < 40",
    (map { "SELECT $_, $AGGREGATES FROM orders GROUP BY 1" } 'code', 'lower(city)', 'region', 'least(id % 200, 3)', 'email'),
    'SELECT a.status, count(DISTINCT b.email) FROM orders a JOIN orders b ON b.id = a.region GROUP BY 1',
    'SELECT id, total FROM orders ORDER BY total DESC, id LIMIT 700');

for my $stand_in (0, 1) {
    next if $stand_in && !-e "$ENV{PG_GPU_TEST_DRIVER}/libcuda.so.1";
    my $cluster = Cluster->new('pg_gpu.debug_pauses' => 'on', 'pg_gpu.queue_size' => '32MB', jit => 'off');
    $cluster->start($stand_in ? stand_in_driver(1) : ());
    install_helpers($cluster, undef, '../ops_shared/orders', 'whole');
    # More tiles than the stand-in has warps.
    $cluster->query('INSERT INTO orders SELECT o.* FROM orders o, generate_series(1, 4); VACUUM ANALYZE orders');
    my $device = $cluster->device_column('name')->[0];
    like($cluster->query("SET pg_gpu.enable_query = off; SELECT check_query(\$q\$$_\$q\$, 'offloaded')"), qr/^ok/, "$device: $_")
      for split /\n/, $QUERIES;
    like($cluster->query("SET pg_gpu.force = on; SELECT check_course(\$q\$$_\$q\$)"), qr/^ok/, "$device: $_") for @WHOLE_QUERIES;
    is($cluster->query('SELECT sum(restarts + fallbacks) FROM pg_stat_gpu'), 0, 'with no fallback or restart');
    $cluster->stop;
}

done_testing;
