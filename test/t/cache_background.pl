# The cache fills behind an index that would keep it cold, and comes back after a restart, with no one loading it.
use strict;
use warnings;
use Cluster;
use Test::More;
use Time::HiRes 'sleep';

my $cluster = Cluster->new('pg_gpu.auto_fill' => 'on', random_page_cost => 1.1, jit => 'off', shared_buffers => '16MB');
$cluster->start;
$cluster->query('CREATE EXTENSION pg_gpu');
$cluster->query(qq{
    CREATE TABLE $_ AS SELECT id, id % 977 AS ms, id % 7 AS kind, repeat('x', 150) AS note FROM generate_series(1, 250000) id;
    CREATE INDEX ON $_ (id);
    VACUUM ANALYZE $_}) for qw(events logs once);
$cluster->wait_for_service;

sub cached {
    return $cluster->query(q{
        SELECT string_agg(relation || ' ' || columns::text, ', ' ORDER BY relation::text) FROM pg_stat_gpu_cache
        WHERE pages_resident = pg_relation_size(relation) / 8192});
}
sub is_cached_soon { my ($expected, $name) = @_; return ok(wait_until($name, sub { cached() eq $expected }), $name) }
sub cold_starts { return scalar $cluster->log_lines(qr/the cache starts cold: .*$_[0]/) }
sub hot_list { return read_file("$cluster->{data}/pg_gpu.hot") }

my $TOTALS = 'SELECT count(*), sum(ms) FROM %s WHERE id > 215000';
my $expected = $cluster->query('SET pg_gpu.enabled = off; ' . sprintf $TOTALS, 'events');
my $session = $cluster->session;
$session->query('PREPARE totals AS ' . sprintf $TOTALS, 'events');
$session->query('EXPLAIN ' . sprintf $TOTALS, 'once') for 1 .. 20;
$session->query(sprintf $TOTALS, 'once');
like($session->query('EXPLAIN EXECUTE totals'), qr/Index Scan/, 'an index beats the first fill');

my %answers;
wait_until('the plan changes', sub { $answers{ $session->query('EXECUTE totals') } = $session->query('EXPLAIN EXECUTE totals') =~ /GpuQuery/ });
$answers{ $session->query('EXECUTE totals') } = 1;
is_deeply([ keys %answers ], [$expected], 'a prepared statement comes to use the device, with the same answer');
is_cached_soon('events {id,ms}', 'its columns were loaded, and not those of a query that ran once');

my $FILTER = 'SELECT id FROM logs WHERE id > 200000 AND ms = 5';
like($cluster->query("EXPLAIN $FILTER"), qr/Index Scan/, 'a plain filter starts with the index too');
wait_until('its plan changes', sub { $cluster->query("$FILTER; EXPLAIN $FILTER") =~ /GpuScan/ });
my $BOTH = 'events {id,ms}, logs {id,ms}';
is_cached_soon($BOTH, 'and then has its table loaded');
is(cold_starts('could not open'), 1, 'the first start had no list');

# A checksum, and 216 bytes for each table.
sub wait_for_list { my ($tables) = @_; return wait_until("the list has $tables tables", sub { length hot_list() == 8 + 216 * $tables }) }
wait_for_list(2);
my $service = $cluster->wait_for_service;
kill 'KILL', $service;
$cluster->wait_for_service($service);
is_cached_soon($BOTH, 'the tables return after a restart of the service');
undef $session;
$cluster->stop('immediate');
$cluster->start;
is_cached_soon($BOTH, 'and after a crash of the server');

# What changes while the list is not being kept is passed over.
$cluster->configure('pg_gpu.auto_fill' => 'off');
$cluster->restart;
$cluster->query('DROP TABLE logs; ALTER TABLE events DROP ms');
$cluster->wait_for_service;
sleep 1;
is(cached(), '', 'pg_gpu.auto_fill turns that off');
$cluster->configure('pg_gpu.auto_fill' => 'on');
$cluster->reload;
is_cached_soon('events {id}', 'a table or a column that is gone is left out');
wait_for_list(1);

for my $damage (sub { $_[0] =~ s/(.)\z/$1 ^ "\1"/esr }, sub { substr $_[0], 0, 5 }) {
    $cluster->query(q{SELECT gpu_cache_load('events', '{kind}')});
    wait_for_list(1);
    $cluster->stop;
    my $damaged = $damage->(hot_list());
    open my $file, '>', "$cluster->{data}/pg_gpu.hot" or die $!;
    print $file $damaged;
    close $file or die $!;
    $cluster->start;
    wait_for_list(0);
    is(cold_starts('is damaged') . cached(), 1, 'a damaged list means a cold start and a line in the log');
}

$cluster->query(q{SELECT gpu_cache_load('events', '{kind}'); DROP EXTENSION pg_gpu});
wait_for_list(1);
$cluster->restart;
ok(wait_for_list(0), 'a database that no longer has the extension is not loaded again');
is_deeply([ $cluster->log_lines(qr/ERROR:|WARNING:/) ], [], 'and nothing complains');

done_testing;
