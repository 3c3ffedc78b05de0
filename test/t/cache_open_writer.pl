# Beside open writers, only their own pages stream, and each snapshot still gets its own rows.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster();
$cluster->query(q{SELECT load('items')});
sub change { return "UPDATE items SET k = k + 1 WHERE id % 22 = 1 AND id / 22 % 100 IN (SELECT generate_series($_[0]))" }
my $OPEN = 'BEGIN; SELECT pg_current_xact_id()';
my $SNAPSHOT = 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1';
my ($writer, $reader) = map { $cluster->session } 1, 2;

$writer->query($OPEN);
$cluster->query(change('0, 9'));
trace_is($cluster, 'resident 90, changed 10, kept 10', 'pages that others change beside an open writer are kept');
trace_is($_, 'resident 100', 'and used') for $cluster, $writer;
$reader->query($SNAPSHOT);
$writer->query(change('0, 0') . '; COMMIT');
trace_is($cluster, 'resident 99, changed 1, kept 1', 'its own are kept once it has ended');
trace_is($reader, 'resident 99, too new 1', 'but not for a snapshot that saw it running');
$reader->query('COMMIT');

# The writer is older than the newest on the page, and a snapshot lists it neither as its own nor by its subtransactions.
for my $case ([ 'a transaction', '' ], [ 'a subtransaction', 'SAVEPOINT s;' ],
    [ 'a subtransaction too many to list', 'CREATE TEMP TABLE t (a int) ON COMMIT DROP;' . 'SAVEPOINT s; INSERT INTO t VALUES (1);' x 70 ]) {
    my ($name, $start) = @$case;
    $writer->query("$OPEN; $start" . change('20, 20'));
    $cluster->query('UPDATE items SET k = k + 1 WHERE id = 20 * 22 + 2');
    trace_is($_, 'resident 99, changed 1, too recent 1', "a page of $name is not kept") for $cluster, $writer;
    $reader->query($SNAPSHOT);
    $writer->query('COMMIT');
    trace_is($cluster, 'resident 99, changed 1, kept 1', 'until it commits');
    trace_is($reader, 'resident 99, too new 1', 'and then only for later snapshots');
    $reader->query('COMMIT');
}

$writer->query("$OPEN; SAVEPOINT s; " . change('20, 20') . '; ROLLBACK TO s');
trace_is($writer, 'resident 99, changed 1, kept 1', 'what a writer has rolled back is no obstacle');
trace_is($cluster, 'resident 100', 'for anyone');
$writer->query('COMMIT');

my @writers = map { $cluster->session } 1 .. 9;
$_->query($OPEN) for @writers;
$cluster->query(change('30, 30'));
trace_is($cluster, 'resident 99, changed 1, too recent 1', 'a page that is newer than nine open writers is not kept');
$reader->query($SNAPSHOT);
$writers[3]->query('COMMIT');
trace_is($cluster, 'resident 99, changed 1, kept 1', 'but beside eight it is');
trace_is($cluster, 'resident 100', 'and is used');
trace_is($reader, 'resident 99, too new 1', 'except by a snapshot that saw the ninth');
$_->query('COMMIT') for $reader, @writers[ 0 .. 2, 4 .. 8 ];

$cluster->query(q{SELECT gpu_cache_drop('items'), load('items')});
$writer->query('BEGIN;' . change('0, 92, 3'));
trace_is($cluster, 'resident 69, changed 31, too recent 31', "scan $_ streams only an open writer's pages") for 1 .. 3;
$writer->query(change('1, 92, 3'));
trace_is($cluster, 'resident 38, changed 62, too recent 62', "so does scan $_ after more have changed") for 1 .. 2;

$writer->query('COMMIT');
trace_is($cluster, 'changed 100, kept 100', 'once the writer has ended, a whole segment replaces the worn one');
trace_is($cluster, 'resident 100', 'and serves every page');

$cluster->query(q{SELECT gpu_cache_drop('items')});
$writer->query('BEGIN;' . change('0, 92, 3'));
trace_is($cluster, 'not cached 100, kept 69, too recent 31', 'a first fill beside a writer keeps what it can');
trace_is($cluster, 'resident 69, not cached 31, too recent 31', "and scan $_ after it uses that") for 1 .. 2;
$writer->query('COMMIT');
trace_is($cluster, 'not cached 31, changed 69, kept 100', 'until it can be made whole');

done_testing;
