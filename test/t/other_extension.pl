# A table that another extension scans is left to it, whichever of the two was loaded first.
use strict;
use warnings;
use Cluster;
use Test::More;

my $OTHER = "$ENV{PG_GPU_TEST_DRIVER}/other_scan.so";
my %ANSWERS = (
    'SELECT id FROM TABLE WHERE id = 7' => 7,
    'SELECT count(*) FROM TABLE' => 1000,
    'SELECT sum(id) FROM TABLE WHERE id > 998' => 1999,
    'SELECT id FROM TABLE ORDER BY id DESC LIMIT 1' => 1000,
    'SELECT sum(id) FROM TABLE JOIN few USING (id)' => 6);

for my $libraries ("$OTHER,pg_gpu", "pg_gpu,$OTHER") {
    my $order = $libraries =~ /^pg_gpu/ ? 'pg_gpu first' : 'pg_gpu second';
    my $cluster = Cluster->new(shared_preload_libraries => $libraries, 'pg_gpu.force' => 'on');
    $cluster->start;
    $cluster->query(<<'SQL');
CREATE EXTENSION pg_gpu;
CREATE TABLE inside AS SELECT generate_series(1, 1000) id;
CREATE TABLE outside AS SELECT -id AS id FROM inside;
CREATE TABLE few AS SELECT generate_series(1, 3) id;
ANALYZE inside, outside, few;
SELECT FROM gpu_info()
SQL
    for my $query (sort keys %ANSWERS) {
        is($cluster->query($query =~ s/TABLE/outside/r), $ANSWERS{$query}, "$order: $query");
        like($cluster->query('EXPLAIN ' . $query =~ s/TABLE/inside/r), qr/Gpu\w+\).* on inside/s, 'which a device can do');
    }
    $cluster->stop;
}

done_testing;
