# The follower is stopped, lags behind a writer and finds its WAL gone, beside running queries.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;
use Workload;

my $cluster = Cluster->new(min_wal_size => '32MB', max_wal_size => '32MB', jit => 'off');
$cluster->start;
my $workload = Workload->new($cluster);
$cluster->query('CREATE TABLE noise (body text)');

# It changes every page of the table, and none of its rows' values.
my $REWRITE = 'UPDATE steady SET k = k';

sub while_stopped {
    my ($name, $sql, $check) = @_;
    $workload->survives($name, sub {
        $workload->wait_for_offload;
        my $follower = stop_follower($cluster);
        $cluster->query($sql);
        my $node = $cluster->analyzed('SELECT * FROM steady WHERE k = 1', 'SET pg_gpu.force = on');
        is($node->{'Cache Bypassed'}, 'the follower lags behind WAL', 'scans stream meanwhile');
        kill 'CONT', $follower;
        $check->() if $check;
    });
    return;
}

while_stopped('a stopped follower', $REWRITE);
while_stopped('one that is far behind', "INSERT INTO noise SELECT repeat('x', 1000) FROM generate_series(1, 8000); $REWRITE");
while_stopped('one whose WAL is gone', join('; ', ("$REWRITE; SELECT pg_switch_wal(); CHECKPOINT") x 4),
    sub { wait_until('it says so', sub { $cluster->log_lines(qr/the follower lost its place/) }) });

done_testing;
