# A whole query that loses its service or runs out of memory ends in PostgreSQL's plan, with the right rows. One that is
# interrupted ends at once. None leaks memory on the device.
use strict;
use warnings;
use Cluster;
use List::Util 'min';
use Offload;
use Test::More;
use Time::HiRes qw(sleep time);
use WholeQuery;

my $cluster = Cluster->new('pg_gpu.device_timeout' => '5min', jit => 'off');
$cluster->start;
$cluster->create_items(400000);
$cluster->query(q{VACUUM ANALYZE items});
my $service = $cluster->wait_for_service;
my $session = $cluster->session;
$session->query('SET pg_gpu.force = on');

my $JOIN = 'SELECT a.k, count(*), sum(b.id) FROM items a JOIN items b ON b.id = a.id * 2 GROUP BY 1 ORDER BY 1';
# Its 1.6 billion pairs take seconds on a card.
my $LONG = 'SELECT sum(sqrt(a.id + b.id)), avg(a.id::numeric / b.id) FROM items a, items b WHERE a.id <= 40000 AND b.id <= 40000';
my $stock = stock_rows($cluster, $JOIN);

sub totals { return $cluster->query('SELECT sum(queries), sum(query_fallbacks) FROM pg_stat_gpu') }

sub nothing_is_left {
    $cluster->poll('SELECT sum(queue_depth + queue_bytes + query_bytes) = 0 FROM pg_stat_gpu');
    return is($cluster->pinned_pages('items'), 0, "$_[0] leaves no memory and no pin");
}

sub await_next_service {
    $service = $cluster->wait_for_service($service);
    $cluster->poll(q{SELECT bool_and(state = 'ready') FROM pg_stat_gpu});
    return;
}

is($session->query($JOIN), $stock, "a join's rows are stock's");
is(totals(), '1|0', 'and it counts as a query');
nothing_is_left('it');

kill 'STOP', $service;
start_stuck_scan($cluster, $session, $JOIN);
kill 'KILL', $service;
is($session->result, $stock, 'a query survives a killed service');
await_next_service();
is(totals(), '1|1', 'and counts as a fallback');
is(course($session, $JOIN), 'whole', 'the next service runs it');

# At any moment of the query.
for my $delay (0.002, 0.01, 0.03) {
    $cluster->reload;    # which forgives the device
    $session->start(join '; ', ($JOIN) x 3);
    sleep $delay;
    kill 'KILL', $service;
    is($session->result, join("\n", ($stock) x 3), "also one that is killed after $delay seconds");
    await_next_service();
}

$cluster->reload('pg_gpu.device_timeout' => '500ms');
kill 'STOP', $service;
is($session->query($JOIN), $stock, 'a query survives a hung service');
await_next_service();
$cluster->reload('pg_gpu.device_timeout' => '5min');
nothing_is_left('a lost service');

# Returns the error, and the seconds that it took to arrive.
sub interrupt {
    my ($signal) = @_;
    my $victim = $cluster->session;
    my $backend = $victim->query('SET pg_gpu.force = on; SELECT pg_backend_pid()');
    $victim->start($LONG);
    $cluster->poll('SELECT sum(query_bytes) > 0 AND sum(queue_depth) > 0 FROM pg_stat_gpu');
    my $start = time;
    kill $signal, $backend;
    return [ $victim->result, time - $start ];
}

my $restarts = $cluster->query('SELECT max(restarts) FROM pg_stat_gpu');
for my $case ([ 'a cancel', 'INT', '57014' ], [ 'termination', 'TERM', '57P01' ]) {
    my ($name, $signal, $sqlstate) = @$case;
    # The best of three, since a busy machine can delay any one.
    my @tries = map { interrupt($signal) } 1 .. 3;
    is(scalar(grep { $_->[0] =~ /:  $sqlstate: / } @tries), 3, "$name ends a long query");
    cmp_ok(min(map { $_->[1] } @tries), '<', 0.1, "$name acts within 100 ms");
    nothing_is_left($name);
}
like($session->query("SET statement_timeout = '50ms'; $LONG; RESET statement_timeout"), qr/:  57014: /, 'so does a timeout');
nothing_is_left('a timeout');
is($session->query($JOIN), $stock, 'abandoned work does not reach the next query');
is($cluster->query('SELECT max(restarts) FROM pg_stat_gpu'), $restarts, 'and does not restart the service');

$cluster->reload('pg_gpu.memory_limit' => '32MB', 'pg_gpu.host_memory_limit' => '8MB');
$cluster->poll('SELECT max(memory_limit) = 32 * 1024 * 1024 FROM pg_stat_gpu');
my $GROUPS = 'SELECT count(*), sum(s) FROM (SELECT sum(a.id) s FROM items a JOIN items b ON b.id <= 8 GROUP BY a.id * 1000003::int8 + b.id) g';
same_rows_ok($session, $GROUPS, 'a query that needs more than both tiers have');
is(query_node($session, $GROUPS)->{'Fallback Reason'}, 'the device has too little memory', 'EXPLAIN says so');
is(course($session, 'SELECT k, count(*) FROM items GROUP BY k'), 'whole', 'a smaller one still runs');
nothing_is_left('running out of memory');
is_deeply([ $cluster->log_lines(qr/WARNING: .*(?:leak|not closed)/) ], [], 'PostgreSQL reports no leak');

done_testing;
