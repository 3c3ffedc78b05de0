# examples/shards.sql: the shards' cursors are offloaded at default settings, become resident, and run side by side.
use strict;
use warnings;
use Cluster;
use JSON::PP;
use Test::More;

my @shards = map { Cluster->new('pg_gpu.cache_size' => '128MB') } 1 .. 3;
for my $shard (@shards) {
    $shard->start;
    $shard->query('\i examples/shard.sql' . "\n");
    $shard->wait_for_service;
}
my $coordinator = Cluster->new(shared_preload_libraries => '');
$coordinator->start;
my $servers = encode_json([ map { { host => $_->{folder}, port => '5432' } } @shards ]);
$coordinator->query("\\set shards '$servers'\n\\set rows 450000\n\\i examples/shards.sql\n");
$_->query('ANALYZE readings') for @shards;

my %queries = (
    rows => q{SELECT * FROM readings WHERE value > 650 AND note LIKE '%ab%' ORDER BY taken_at},
    groups => 'SELECT sensor, count(*), sum(value) FROM readings WHERE value < 300 GROUP BY sensor ORDER BY sensor');
my %answers;
for my $name (sort keys %queries) {
    like($coordinator->query("EXPLAIN $queries{$name}"), qr/(?:Async Foreign Scan.*){3}/s, "$name: the shards are asked at once");
    $coordinator->query($queries{$name});
    $_->query('SELECT pg_stat_gpu_reset()') for @shards;
    $answers{$name} = $coordinator->query($queries{$name});
    is($_->query('SELECT sum(pages_resident) > 1000, sum(pages_streamed), sum(fallbacks) FROM pg_stat_gpu'), 't|0|0',
        'the second run is resident on a shard') for @shards;
}
like($coordinator->query("EXPLAIN VERBOSE $queries{groups}"), qr/(?:Remote SQL: [^\n]*GROUP BY.*){3}/s, 'the shards aggregate');

$_->reload('pg_gpu.enabled' => 'off') for @shards;
ok($answers{$_} ne '' && $answers{$_} eq $coordinator->query($queries{$_}), "$_: the answer is stock's") for sort keys %queries;

done_testing;
