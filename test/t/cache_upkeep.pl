# Pages that are changed or appended become resident with no query's help, in a table that queries use.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster('pg_gpu.auto_fill' => 'on');
$cluster->query(q{
    CALL create_pages('large', 2000);
    CALL create_pages('dropped', 200);
    SELECT load('large'), load('dropped');
    CREATE DATABASE other});
install_helpers($cluster, 'other');
my $other = $cluster->session('other');
$other->query(q{CALL create_pages('large', 200); SELECT load('large')});
my $ALL = 'SELECT * FROM large WHERE k <> 3';

sub change { return "UPDATE large SET k = k + 1 WHERE id % 22 = 1 AND id / 22 % $_[0] = $_[1]" }
sub becomes {
    my ($runner, $expected, $name) = @_;
    return ok(wait_until($name, sub { cached($runner, 'large') eq "{id,k} $expected" }), $name);
}
sub segments { return $cluster->query(q{SELECT sum(segments) FROM pg_stat_gpu_cache WHERE relation = 'large'::regclass}) }

$cluster->query(change(10, 0));
becomes($cluster, 'resident 2000, stale 0', 'changed pages are kept again');
trace_is($cluster, 'resident 2000', "with stock's rows", $ALL);

$cluster->query('INSERT INTO large SELECT id, id % 10 FROM generate_series(44001, 66000) id');
becomes($cluster, 'resident 3000, stale 0', 'appended pages are kept');
trace_is($cluster, 'resident 3000', 'with their rows', $ALL);

my $writer = $cluster->session;
$writer->query('BEGIN;' . change(30, 1));
$cluster->query(change(15, 2));
becomes($cluster, 'resident 2900, stale 100', "an open writer's pages are not");
trace_is($_, qr/^resident \d+, (?:not cached \d+, )?changed \d+/, 'and stream', $ALL) for $cluster, $writer;
$writer->query('COMMIT');
becomes($cluster, 'resident 3000, stale 0', 'until it ends, which changes no page');

for my $round (0 .. 11) {
    $cluster->query(change(12, $round));
    wait_until('they are kept', sub { cached($cluster, 'large') eq '{id,k} resident 3000, stale 0' });
}
cmp_ok(segments(), '<=', 12, 'worn segments are rebuilt');
trace_is($cluster, 'resident 3000', 'with the same rows', $ALL);

$cluster->query(q{UPDATE dropped SET k = 1; SELECT gpu_cache_drop('dropped'); UPDATE dropped SET k = 2});
$other->query(change(2, 0));
becomes($other, 'resident 200, stale 0', 'another database gets its turn');
is(cached($cluster, 'dropped'), 'nothing', 'a table that was taken out of the cache stays out');

$other->query('BEGIN;' . change(2, 1));
$cluster->poll(q{SELECT count(*) > 0 FROM pg_stat_activity WHERE backend_type = 'pg_gpu fill' AND datname = 'other'});
undef $other;
is($cluster->try_query('DROP DATABASE other'), '', 'the worker keeps no database from being dropped');
is_deeply([ $cluster->log_lines(qr/ERROR:|WARNING:/) ], [], 'nothing complains');

done_testing;
