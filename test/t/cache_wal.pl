# The follower reads WAL of every shape: unflushed, ending at a page's or a file's edge, and ending inside a record.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster(wal_log_hints => 'on', wal_writer_delay => '10s');
my $session = $cluster->session;
my $ONE_CHANGE = 'resident 99, changed 1, kept 1';
my $id = 0;

sub change_a_page {
    $id += 44;
    $session->query("DELETE FROM items WHERE id = $id");
    return;
}

# ANALYZE notes in each tuple that its locker has gone, and the first hint after a checkpoint logs the whole page.
$session->query("SELECT load('items'); SELECT FROM items FOR UPDATE; CHECKPOINT");
my $start = $session->query('SELECT pg_current_wal_insert_lsn()');
$session->query('ANALYZE items');
cmp_ok($session->query("SELECT pg_current_wal_insert_lsn() - '$start'"), '>', 100 * 800, 'hints log an image of each page');
trace_is($session, 'resident 100', 'which makes none stale');
$session->query('CHECKPOINT');
change_a_page();
trace_is($session, $ONE_CHANGE, 'a change that comes as an image does');

$session->query('SET synchronous_commit = off');
change_a_page();
trace_is($session, $ONE_CHANGE, 'a commit that is not yet flushed is seen');
$session->query('RESET synchronous_commit');

# After a record that fills its page, the insert position lies beyond the next page's header.
my $POSITION = "(pg_current_wal_insert_lsn() - '0/0')";
my %edges = (
    page => [ "DO \$\$ BEGIN WHILE $POSITION % 8192 <> 24 LOOP
                   PERFORM pg_logical_emit_message(false, '', repeat('x', (random() * 40)::int));
               END LOOP; END \$\$", "SELECT $POSITION % 8192 = 24" ],
    file => [ 'SELECT pg_switch_wal()', "SELECT $POSITION % (16 * 1024 * 1024) = 40" ]);

# Any other process may write WAL meanwhile, and then this starts over.
sub trace_when {
    my ($prepare, $arrange, $is_arranged) = @_;
    return wait_until('WAL stays as it was arranged', sub {
        $prepare->();
        $session->query("SELECT count(*) FROM items; $arrange");
        my $pages = trace($session);
        return ($pages =~ /ERROR/ || $session->query($is_arranged) eq 't') && $pages;
    });
}

sub empty_cache { return $session->query("SELECT gpu_cache_drop('items')") }

for my $edge (sort keys %edges) {
    is(trace_when(\&change_a_page, @{ $edges{$edge} }), $ONE_CHANGE, "a scan waits for WAL that ends with its $edge");
    is(trace_when(\&empty_cache, @{ $edges{$edge} }), 'not cached 100, kept 100', 'a fill can start there');
    change_a_page();
    trace_is($session, $ONE_CHANGE, 'and is followed');
}

# The WAL writer flushes the whole pages of a long record, and leaves its end.
$cluster->reload(wal_writer_delay => '10ms', wal_writer_flush_after => 0);
my $writer = $cluster->session;

sub flush_into_record {
    wait_until('the flushed WAL ends inside a record', sub {
        my $end = $writer->query("BEGIN; SELECT pg_logical_emit_message(false, '', repeat('x', 100000))");
        $cluster->poll("SELECT pg_current_wal_flush_lsn() > '$end'::pg_lsn - 10000");
        return 1 if $cluster->query("SELECT pg_current_wal_flush_lsn() < '$end'") eq 't';
        $writer->query('COMMIT');
        return 0;
    });
    return;
}

empty_cache();
flush_into_record();
trace_is($session, 'not cached 100, kept 100', 'a fill starts while the flushed WAL ends inside a record');
$writer->query('COMMIT');
change_a_page();
flush_into_record();
trace_is($session, $ONE_CHANGE, 'and the follower reads on through another');
$writer->query('COMMIT');

is_deeply([ $cluster->log_lines(qr/lost its place|ERROR:|request to flush past/) ], [], 'it never lost its place');
is($cluster->query('SELECT count(*) FROM pg_replication_slots'), 0, 'and holds no slot');

done_testing;
