# A scan that may stop early starts where the table's last scan stopped, as stock's does, and still misses no row.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster(shared_buffers => '16MB', synchronize_seqscans => 'on');
$cluster->query(q{
    CREATE TABLE own WITH (fillfactor = 10) AS
    SELECT id, CASE WHEN id IN (5, 40000, 70000, 131990) THEN 77 ELSE id % 10 END AS k FROM generate_series(1, 132000) id;
    VACUUM ANALYZE;
    SELECT load('own')});
my $OFFLOAD = 'SET pg_gpu.enabled = on';
my $FILTER = 'SELECT id FROM own WHERE k = 77 AND id > %d LIMIT %d';

# Each has the least id, the limit, and the rows that follow from where the one before it stopped.
for my $case ([ 10, 1, 40000 ], [ 10, 1, 40000 ], [ 0, 2, 40000, 70000 ], [ 0, 9, 70000, 131990, 5, 40000 ], [ 131000, 1, 131990 ],
    [ 0, 2, 131990, 5 ], [ 0, 9, 5, 40000, 70000, 131990 ], [ 50000, 1, 70000 ], [ 200000, 1 ], [ 0, 4, 70000, 131990, 5, 40000 ]) {
    my ($least, $limit, @rows) = @$case;
    is($cluster->query("$OFFLOAD; " . sprintf $FILTER, $least, $limit), join("\n", @rows), "after $least with a limit of $limit");
}
is($cluster->query("$OFFLOAD; SET synchronize_seqscans = off; " . sprintf $FILTER, 0, 1), 5, 'without the setting it starts at the first page');

my @runs = map { $cluster->analyzed(sprintf($FILTER, 100000, 1), $OFFLOAD)->{Plans}[0] } 1, 2;
ok($runs[0]{Chunks} > 0 && $runs[0]{'Pages Resident'} + $runs[0]{'Pages Skipped'} > 0, 'a device finds a row that is far away');
is("$runs[1]{'Custom Plan Provider'} $runs[1]{Chunks} $runs[1]{'Actual Rows'}", 'GpuScan 0 1', 'and is not needed to find it again');

done_testing;
