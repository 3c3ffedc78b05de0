# Cancel, statement_timeout and termination act at once while a scan waits, and leak no chunk or pin.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;
use List::Util 'min';
use Time::HiRes 'time';

my $cluster = Cluster->new('pg_gpu.device_timeout' => '5min', 'pg_gpu.queue_size' => '64MB');
$cluster->start;
$cluster->create_items(20000);
my $service = $cluster->wait_for_service;
my $session = $cluster->session;
$session->query("$STREAM; SET pg_gpu.read_in_place = on");

# Each of these returns the error, and the seconds that it took to arrive.
sub cancel {
    my $backend = start_stuck_scan($cluster, $session);
    my $start = time;
    kill 'INT', $backend;
    return ($session->result, time - $start);
}

sub time_out {
    my $start = time;
    return ($session->query("SET statement_timeout = '100ms'; $SCAN; RESET statement_timeout"), time - $start - 0.1);
}

sub terminate {
    my $victim = $cluster->session;
    $victim->query($STREAM);
    my $backend = start_stuck_scan($cluster, $victim);
    my $start = time;
    kill 'TERM', $backend;
    return ($victim->result, time - $start);
}

for my $case ([ 'cancel', \&cancel, '57014' ], [ 'a timeout', \&time_out, '57014' ], [ 'termination', \&terminate, '57P01' ]) {
    my ($name, $interrupt, $sqlstate) = @$case;
    kill 'STOP', $service;
    # The best of three, since a busy machine can delay any one.
    my @tries = map { [ $interrupt->() ] } 1 .. 3;
    is(scalar(grep { $_->[0] =~ /:  $sqlstate: / } @tries), 3, "$name ends a waiting scan");
    cmp_ok(min(map { $_->[1] } @tries), '<', 0.1, "$name acts within 100 ms");
    is($cluster->pinned_pages('items'), 0, "$name drops the pins");

    kill 'CONT', $service;
    $cluster->poll('SELECT sum(queue_depth) = 0 FROM pg_stat_gpu');
    ok($session->query($SCAN) eq stock_rows($cluster), "after $name, abandoned results do not reach the next scan");
}

# Far more abandoned chunks than the queue could hold, were they leaked.
$session->query(q{
    SET pg_gpu.chunk_size = '8MB';
    SET pg_gpu.read_in_place = off;
    DO $$ BEGIN
        FOR i IN 1..300 LOOP
            PERFORM id FROM items WHERE k = 3 LIMIT 1;
            BEGIN
                PERFORM id FROM items WHERE 1 / (k - 3) > 0;
            EXCEPTION WHEN division_by_zero THEN NULL;
            END;
        END LOOP;
    END $$});
$cluster->poll('SELECT sum(queue_depth) = 0 FROM pg_stat_gpu');
offload_ok($cluster, 'the queue has room after many aborted scans', "SET pg_gpu.chunk_size = '8MB'");
is($cluster->query('SELECT sum(fallbacks), max(restarts) FROM pg_stat_gpu'), '0|0', 'with no fallback or restart');
is_deeply([ $cluster->log_lines(qr/WARNING:/) ], [], 'PostgreSQL reports no leak');

done_testing;
