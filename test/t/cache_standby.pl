# A hot standby has a cache of its own, which follows replay and carries on across promotion.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $primary = cache_cluster(max_prepared_transactions => 1, max_standby_streaming_delay => -1);
my $standby = $primary->new_standby;
$standby->start;
$standby->wait_for_service;

# A commit flushes what came before it, an open transaction's writes and a rollback included.
sub replicate {
    my ($statements) = @_;
    $primary->query("$statements; SELECT pg_logical_emit_message(true, '', '')");
    my $end = $primary->query('SELECT pg_current_wal_flush_lsn()');
    $standby->poll("SELECT pg_last_wal_replay_lsn() >= '$end'");
    return;
}

my $OPEN = 'resident 99, changed 1, too recent 1';
my $ENDED = 'resident 99, changed 1, kept 1';

trace_is($standby, 'not cached 100, kept 100', 'a standby fills its cache');
trace_is($standby, 'resident 100', 'and uses it');
is(cached($primary), 'nothing', 'by itself');
replicate('UPDATE items SET k = 3 WHERE id = 1');
trace_is($standby, $ENDED, 'a replayed change makes its page stale');
replicate('VACUUM FREEZE items');
trace_is($standby, 'resident 100', 'a replayed vacuum does not');

my $writer = $primary->session;
for my $ending (qw(ROLLBACK COMMIT)) {
    $writer->query('BEGIN; SAVEPOINT inside; DELETE FROM items WHERE id = 100');
    replicate('');
    trace_is($standby, $OPEN, "a writer on the primary keeps its page streaming");
    $writer->query($ending);
    replicate('');
    trace_is($standby, $ENDED, "until its $ending");
}

my $reader = $standby->session;
$reader->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
replicate('DELETE FROM items WHERE id = 200');
trace_is($standby, $ENDED, 'a new snapshot keeps a page');
trace_is($reader, 'resident 99, too new 1', 'that an old one does not use');
$reader->query('COMMIT');

$standby->query('SELECT pg_wal_replay_pause()');
$standby->poll("SELECT pg_get_wal_replay_pause_state() = 'paused'");
$primary->query('DELETE FROM items WHERE id = 300');
my $sent = $primary->query('SELECT pg_current_wal_flush_lsn()');
$standby->poll("SELECT pg_last_wal_receive_lsn() >= '$sent'");
trace_is($standby, 'resident 100', 'WAL that is received but not replayed changes nothing');
$standby->query('SELECT pg_wal_replay_resume()');
replicate('');
trace_is($standby, $ENDED, 'until it is replayed');

replicate('DELETE FROM items WHERE id > 90 * 22; VACUUM items;
           INSERT INTO items SELECT -id, 1 FROM generate_series(1, 200) id');
trace_is($standby, qr/^resident \d+, not cached/, 'a truncation is replayed');
replicate('TRUNCATE items; INSERT INTO items SELECT id, id % 7 FROM generate_series(1, 2200) id');
is($standby->query("SELECT count(*) FROM pg_stat_gpu_cache"), 0, 'so is a new file');
is($standby->query("SELECT load('items')"), 100, 'a standby can be loaded by hand');

# One writer is lost with the primary, and one is finished by its successor.
$writer->query('BEGIN; DELETE FROM items WHERE id = 400');
replicate("BEGIN; DELETE FROM items WHERE id = 500; PREPARE TRANSACTION 'p'");
trace_is($standby, 'resident 98, changed 2, too recent 2', 'two writers are open');
$reader->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$standby->query("SELECT pg_promote(); COMMIT PREPARED 'p'; UPDATE items SET k = 3 WHERE id = 600");
trace_is($standby, 'resident 97, changed 3, kept 3', 'the cache survives promotion');
trace_is($reader, 'resident 97, too new 3', 'and so does an old snapshot');
$standby->query('SELECT pg_switch_wal(); DELETE FROM items WHERE id = 700');
trace_is($standby, $ENDED, 'the new timeline is followed');

done_testing;
