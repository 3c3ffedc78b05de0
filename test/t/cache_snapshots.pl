# Each snapshot gets its own rows from one cache, beside open, prepared and long-finished writers.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster(max_prepared_transactions => 1);
$cluster->query("SELECT load('items')");
my ($reader, $writer, $locker) = map { $cluster->session } 1 .. 3;
my $SNAPSHOT = 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1';
my $OPEN = 'resident 99, changed 1, too recent 1';
my $ENDED = 'resident 99, changed 1, kept 1';

for my $ending (qw(COMMIT ROLLBACK)) {
    $writer->query("BEGIN; UPDATE items SET k = k + 10 WHERE id = 1");
    trace_is($cluster, $OPEN, 'an open writer keeps its page streaming') for 1, 2;
    $writer->query($ending);
    trace_is($cluster, $ENDED, "until its $ending, which touches no page");

    $cluster->query("BEGIN; DELETE FROM items WHERE id = 100 + length('$ending'); PREPARE TRANSACTION 'p'");
    trace_is($cluster, $OPEN, 'so does a prepared one');
    $cluster->query("$ending PREPARED 'p'");
    trace_is($cluster, $ENDED, "until $ending PREPARED");
}

for my $change ('UPDATE items SET k = 3 WHERE id = 200', 'DELETE FROM items WHERE id = 300') {
    $reader->query($SNAPSHOT);
    $cluster->query($change);
    trace_is($reader, $OPEN, 'an old snapshot does not keep a page that it sees in an old state');
    trace_is($cluster, $ENDED, 'a new one does');
    trace_is($reader, 'resident 99, too new 1', 'and the old one does not use that');
    trace_is($cluster, 'resident 100', 'or spoil it');
    $reader->query('COMMIT');
}

$writer->query('BEGIN; DELETE FROM items WHERE id = 400');
my $exported = $reader->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()');
$writer->query('COMMIT');
trace_is($cluster, $ENDED, 'a page is kept once its writer has committed');
trace_is($reader, 'resident 99, too new 1', 'but not for a snapshot that saw it running');
$locker->query("BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '$exported'");
trace_is($locker, 'resident 99, too new 1', 'or for a later transaction that imports that snapshot');
$_->query('COMMIT') for $reader, $locker;

$locker->query('BEGIN; SELECT FROM items WHERE id = 500 FOR KEY SHARE');
trace_is($cluster, 'resident 100', 'a locker makes no page stale');
$cluster->query("SELECT gpu_cache_drop('items')");
trace_is($cluster, 'not cached 100, kept 100', 'and keeps none from being filled');
$writer->query('BEGIN; UPDATE items SET k = 3 WHERE id = 500');
trace_is($cluster, $OPEN, 'the updater in a multixact does');
$locker->query('COMMIT');
trace_is($cluster, $OPEN, 'also when the locker has gone');
$reader->query($SNAPSHOT);
$writer->query('COMMIT');
trace_is($cluster, $ENDED, 'until it commits');
trace_is($reader, 'resident 99, too new 1', 'and it counts for the horizon');
$reader->query('COMMIT');

# With no new version on the page, only the multixact tells that the row is going.
$locker->query('BEGIN; SELECT FROM items WHERE id = 600 FOR KEY SHARE; SAVEPOINT inside; DELETE FROM items WHERE id = 600');
trace_is($cluster, $OPEN, 'a deleter in a multixact keeps its page streaming');
$locker->query('COMMIT');
trace_is($cluster, $ENDED, 'until it commits');

my $elsewhere = $cluster->session('template1');
$elsewhere->query('BEGIN; SELECT pg_current_xact_id()');
$cluster->query('DELETE FROM items WHERE id = 700');
trace_is($cluster, $ENDED, 'a writer in another database keeps no page streaming');
$elsewhere->query('COMMIT');

$reader->query($SNAPSHOT);
$cluster->query('INSERT INTO items VALUES (5000, 1); VACUUM FREEZE items');
trace_is($cluster, 'resident 100, not cached 1, kept 1', 'an appended page is kept');
trace_is($reader, 'resident 100, too new 1', 'but not shown to an older snapshot');
$reader->query('COMMIT');

# Neither of these is MVCC-safe: stock shows an older snapshot the new rows, or none.
$reader->query($SNAPSHOT);
$cluster->query('BEGIN; TRUNCATE items; COPY items FROM stdin (FREEZE);' . "\n1\t1\n\\.\nCOMMIT");
trace_is($reader, qr/^not cached 1\b/, 'an older snapshot sees frozen rows as stock does');
$cluster->query("INSERT INTO items VALUES (2, 2); SELECT load('items')");
trace_is($reader, 'too new 1', 'and no others');

done_testing;
