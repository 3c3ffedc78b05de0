# Where a warp's 32 lanes share a long value, the rows are stock's. The CPU device's warps have one lane.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

need_stand_in();
my $cluster = Cluster->new(jit => 'off', autovacuum => 'off', max_parallel_workers_per_gather => 0);
$cluster->start(stand_in_driver(1));
$cluster->query(q{
    CREATE EXTENSION pg_gpu;
    CREATE TABLE texts AS
    SELECT id, (SELECT string_agg('é日 ' || md5((id + i)::text), '') FROM generate_series(0, id * id) i) || id AS body
    FROM generate_series(1, 50) id});
$cluster->wait_for_service;

my @QUERIES = split /\n/, <<'SQL';
SELECT id FROM texts WHERE body LIKE '%' || md5('700') || 'é_ %' ORDER BY id
SELECT id FROM texts WHERE body ~ '日 [a-f]{8}' ORDER BY id
SELECT id FROM texts WHERE id < 40 AND body ~ '^(é日 [0-9a-f]{32})+\d5$' ORDER BY id
SELECT count(*) FROM texts WHERE body LIKE '%abc%def%7'
SQL
if ($cluster->query(q{SELECT count(*) FROM pg_available_extensions WHERE name = 'vector'})) {
    $cluster->query(q{
        CREATE EXTENSION vector;
        CREATE TABLE items AS SELECT id, v, v::halfvec AS h, subvector(v, 1, 70) AS short FROM (
            SELECT id, (SELECT array_agg(hashint4(id * 1000 + i) / 2e9) FROM generate_series(1, 701) i)::vector AS v
            FROM generate_series(1, 300) id) vectors});
    for my $column (qw(v h short)) {
        my $other = $cluster->query("SELECT $column FROM items WHERE id = 5");
        push @QUERIES, map { "SELECT id FROM items ORDER BY $column $_ '$other' LIMIT 5" } qw(<-> <=> <+>), '<#>';
        push @QUERIES, "SELECT count(*) FROM items WHERE $column <=> '$other' < 1";
    }
}

for my $whole (qw(on off)) {
    for my $query (@QUERIES) {
        my ($stock, $ours) = map {
            $cluster->query("SET pg_gpu.force = on; SET pg_gpu.enable_query = $whole; SET pg_gpu.enabled = $_; $query")
        } qw(off on);
        is($ours, $stock, "whole queries $whole: " . substr $query, 0, 70);
    }
}
is($cluster->query('SELECT kind, queries, fallbacks + query_fallbacks, rows_rechecked < 20 FROM pg_stat_gpu'),
    'cuda|' . @QUERIES . '|0|t', 'each was decided on the card');

done_testing;
