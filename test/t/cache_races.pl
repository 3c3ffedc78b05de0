# What happens to a table while a scan is filling it, or reading it, reaches neither that scan nor the cache.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster('pg_gpu.chunk_size' => '64kB');
$cluster->query("DROP TABLE items; CALL create_pages('items', 600)");
my $cursor = $cluster->session;
$cursor->query('SET pg_gpu.enabled = on; SET pg_gpu.force = on');

# Runs statements while a cursor is suspended near the start of the table.
sub across_cursor {
    my ($name, $statements) = @_;
    my $stock = $cluster->query($ROWS);
    my $first = $cursor->query("BEGIN; DECLARE c CURSOR FOR $ROWS; FETCH 200 FROM c");
    $cluster->query($statements);
    ok("$first\n" . $cursor->query('FETCH ALL FROM c; COMMIT') eq $stock, "$name: the cursor keeps its rows");
    trace_is($cluster, qr/^(?!FAILED|.*(?:fallbacks|bypassed))/, "$name: the next scan has its own");
    trace_is($cluster, 'resident 600', "$name: the cache recovers");
    return;
}

# One row of each page: those already kept, those in flight and those not yet read.
my $CHANGE = 'UPDATE items SET k = k + 1 WHERE id % 22 = 0';
my $DROP = "SELECT gpu_cache_drop('items')";
my $LOAD = "SELECT load('items')";
my %statements = (
    'a change' => $CHANGE,
    'a change and a vacuum' => "$CHANGE; VACUUM items",
    'a change and a rival fill' => "$CHANGE; $LOAD",
    'a drop and a change' => "$DROP; $CHANGE",
    'a drop, a change and a new entry' => "$DROP; $CHANGE; SELECT load('items', '{k}')");
for my $name (sort keys %statements) {
    $cluster->query($DROP);
    across_cursor("$name during a fill", $statements{$name});
    across_cursor("$name during a resident scan", $statements{$name});
}

$cluster->query($DROP);
my @sessions = map { $cluster->session } 1 .. 4;
my @queries = map { "SELECT $_ FROM items WHERE $_ <> 3" } qw(id k id k);
$sessions[$_]->start("SELECT trace_now('$queries[$_]')") for 0 .. 3;
unlike($_->result, qr/FAILED|ERROR/, 'scans that fill different columns at once are right') for @sessions;
trace($cluster);
is(cached($cluster), '{id,k} resident 600, stale 0', 'and each page is held once');

is($cluster->query('SELECT sum(fallbacks) FROM pg_stat_gpu'), 0, 'no scan lost a segment');
$cursor->query("BEGIN; DECLARE c CURSOR FOR $ROWS; FETCH 1 FROM c; SELECT 1 / 0; ROLLBACK");
$cluster->query($DROP);
ok(wait_until('the memory is free', sub { $cluster->query('SELECT sum(cache_bytes) FROM pg_stat_gpu') == 0 }),
    'nothing stays pinned, even by an aborted scan');

done_testing;
