# A service that dies or hangs is restarted, and meanwhile queries finish on the CPU with the right rows.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;
use JSON::PP;

my $cluster = Cluster->new('pg_gpu.device_timeout' => '5min');
$cluster->start;
$cluster->create_items(20000);
my $service = $cluster->wait_for_service;
my $stock = stock_rows($cluster);
my $bystander = $cluster->session;
$bystander->query('BEGIN');

# Runs a statement whose chunks the service loses to a signal, and waits for the next service.
sub output_across_signal {
    my ($signal, $setup, $sql) = @_;
    my $session = $cluster->session;
    $session->query("$STREAM; $setup");
    kill 'STOP', $service;
    start_stuck_scan($cluster, $session, $sql);
    kill $signal, $service;
    kill 'CONT', $service;
    my $output = $session->result;
    $service = $cluster->wait_for_service($service);
    $cluster->poll(q{SELECT bool_and(state = 'ready') FROM pg_stat_gpu});    # a crash backs the device off
    return $output;
}

offload_ok($cluster, 'the first service works');
my $chunks = $cluster->query('SELECT sum(chunks) FROM pg_stat_gpu');

ok(output_across_signal('KILL', 'SET pg_gpu.read_in_place = off', $SCAN) eq $stock, 'a copying scan survives SIGKILL');
ok(output_across_signal('SEGV', 'SET pg_gpu.read_in_place = on', $SCAN) eq $stock, 'one in place survives SIGSEGV');
my $plan = decode_json(output_across_signal('KILL', '', "EXPLAIN (ANALYZE, FORMAT JSON) $SCAN"))->[0]{Plan};
cmp_ok($plan->{Fallbacks}, '>', 0, 'EXPLAIN counts the fallbacks');
is($cluster->query("SELECT max(restarts), sum(fallbacks) > 0, sum(chunks) >= $chunks FROM pg_stat_gpu"), '3|t|t',
    'pg_stat_gpu counts restarts and fallbacks, and keeps its counters');
offload_ok($cluster, 'the new service works');

my $cursor = $cluster->session;
my $first_rows = $cursor->query("$STREAM; BEGIN; DECLARE c CURSOR FOR $SCAN; FETCH 5 FROM c");
kill 'KILL', $service;
$service = $cluster->wait_for_service($service);
ok("$first_rows\n" . $cursor->query('FETCH ALL FROM c; COMMIT') eq $stock, 'a cursor outlives its service');

$cluster->reload('pg_gpu.device_timeout' => '500ms');
kill 'STOP', $service;
ok($cluster->query("$STREAM; $SCAN") eq $stock, 'a scan survives a hung service');
my $hung = $service;
$service = $cluster->wait_for_service($hung);
ok(!-e "/proc/$hung", 'which is killed and replaced');
$cluster->reload('pg_gpu.device_timeout' => '5min');
offload_ok($cluster, 'offload resumes');

is($cluster->query('SELECT sum(queue_depth) FROM pg_stat_gpu'), 0, 'no chunk is left in the queue');
is($cluster->pinned_pages('items'), 0, 'no page is left pinned');
is($bystander->query('SELECT 1; COMMIT'), 1, 'other sessions noticed nothing');

done_testing;
