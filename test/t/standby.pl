# Scans are offloaded on a hot standby, follow its replay, and ignore a prepared transaction until it commits.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

my $primary = Cluster->new(max_prepared_transactions => 1);
$primary->start;
$primary->create_items(5000);
my $standby = $primary->new_standby;
$standby->start;
$_->wait_for_service for $primary, $standby;

sub check_both {
    my ($when) = @_;
    my $end = $primary->query('SELECT pg_current_wal_flush_lsn()');
    $standby->poll("SELECT pg_last_wal_replay_lsn() >= '$end'");
    offload_ok($primary, "the primary is right $when");
    offload_ok($standby, "the standby is right $when");
    return;
}

check_both('at first');
$primary->query("BEGIN; UPDATE items SET k = 3 WHERE k = 4; DELETE FROM items WHERE id < 1000; PREPARE TRANSACTION 'p'");
check_both('beside a prepared transaction');
$primary->query("COMMIT PREPARED 'p'; VACUUM items");
check_both('after its commit');

$standby->query('SELECT pg_promote()');
offload_ok($standby, 'offload continues after promotion');

done_testing;
