# Queries take turns for a device's memory, without deadlock. A role's limits keep it from holding the device or emptying
# the cache, and a table can be pinned.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;
use WholeQuery;

my $MB = 1024 * 1024;
my $cluster = cache_cluster('pg_gpu.memory_limit' => '64MB', 'pg_gpu.cache_size' => '6MB', 'pg_gpu.chunk_size' => '128kB');
my $device = $cluster->device_column('kind')->[0] eq 'cuda' ? '0' : 'cpu';
$cluster->reload_service('pg_gpu.devices' => $device);
$cluster->query(q{
    CREATE TABLE numbers AS SELECT id, hashint8extended(id, 0) AS h FROM generate_series(1, 400000) id;
    CREATE UNLOGGED TABLE gate AS SELECT 1 AS id;
    CREATE FUNCTION await(lock int) RETURNS int STABLE LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(lock); RETURN lock; END';
    CREATE ROLE guest LOGIN;
    GRANT pg_read_all_data TO guest;
    VACUUM ANALYZE});

sub session_of {
    my ($role) = @_;
    my $session = $cluster->session;
    $session->query("\\connect - $role\nSET pg_gpu.enabled = on; SET pg_gpu.force = on");
    return $session;
}

sub counts_become { return $cluster->poll("SELECT queries_running = $_[0] AND queries_waiting = $_[1] FROM pg_stat_gpu") }

# It is expected to need half of the memory, and stops on the device until an advisory lock is free.
sub large { return "SELECT count(*) FROM (SELECT h FROM numbers GROUP BY h, id, id + 1, id + 2 UNION ALL
                                          SELECT h FROM numbers GROUP BY h, id UNION ALL
                                          SELECT await(id * $_[0]) FROM gate GROUP BY 1) g" }
my $SMALL = 'SELECT count(*) FROM items GROUP BY k = 3 ORDER BY 1';

my $holder = session_of('postgres');
my @sessions = map { session_of('postgres') } 1 .. 4;
$holder->query('SELECT pg_advisory_lock(1), pg_advisory_lock(2)');
$sessions[$_]->start(large($_ + 1)), counts_become($_ + 1, 0) for 0, 1;
$sessions[2]->start(large(1));
counts_become(2, 1);
is(course($sessions[3], $SMALL), 'whole', 'a small query passes one that waits for memory');
is($holder->query(large(3)), 800001, 'the holder of a lock that running queries wait for gets its turn too');
$holder->query('SELECT pg_advisory_unlock_all()');
is_deeply([ map { $_->result } @sessions[ 0 .. 2 ] ], [ (800001) x 3 ], 'and then they all finish');
is($cluster->query('SELECT query_fallbacks FROM pg_stat_gpu'), 0, 'on the device');

$cluster->query('ALTER ROLE guest SET pg_gpu.role_query_limit = 1');
my @guests = map { session_of('guest') } 1 .. 2;
like($guests[0]->query("SET pg_gpu.role_$_ = -1"), qr/ERROR:  42501/, "a role cannot lift its $_")
  for qw(query_limit memory_limit cache_size);
$holder->query('SELECT pg_advisory_lock(1)');
$guests[0]->start(large(1));
counts_become(1, 0);
like(query_node($guests[1], $SMALL)->{'Fallback Reason'}, qr/role_query_limit/, "a role's second query gives up waiting");
is(course($sessions[0], $SMALL), 'whole', "while another role's runs");
like($guests[1]->query("SET statement_timeout = '100ms'; $SMALL"), qr/ERROR:  57014/, 'a wait can be cancelled');
counts_become(1, 0);
$holder->query('SELECT pg_advisory_unlock_all()');
is($guests[0]->result, 800001, "the role's first query finishes");

$cluster->query(q{ALTER ROLE guest SET pg_gpu.role_memory_limit = '4MB'});
my $node = query_node(session_of('guest'), large(1));
ok($node->{'Device Memory'} <= 4096 && !$node->{Fallback}, "a role's queries keep within its memory") or diag explain $node;
cmp_ok(query_node($holder, large(1))->{'Device Memory'}, '>', 4096, "which another's exceed");

# Each takes 2.5 MB of the cache.
my %pages;
$cluster->query(q{SELECT gpu_cache_drop('numbers')});
$pages{$_} = $cluster->query("CREATE TABLE $_ AS SELECT id, repeat(md5(id::text), 10) AS body FROM generate_series(1, 7500) id;
                              SELECT heap_pages('$_')") for qw(first second third fourth);
sub scan { return $_[0]->query("SELECT id FROM $_[1] WHERE body LIKE 'abc%'") }
sub is_resident { return cached($cluster, $_[0]) =~ /resident $pages{$_[0]}\b/ }

$cluster->query(q{ALTER ROLE guest SET pg_gpu.role_cache_size = '2MB'; SELECT load('first')});
my $guest = session_of('guest');
scan($guest, $_) for (qw(second second third third fourth fourth)) x 3;
ok(is_resident('first'), "a role's scans do not empty the cache");
my $filled = $cluster->query(q{SELECT sum(bytes) FROM pg_stat_gpu_cache WHERE relation::text IN ('second', 'third', 'fourth')});
ok($filled > $MB && $filled <= 2 * $MB, 'they fill its own share');

$cluster->reload('pg_gpu.cache_pin' => 'public.FIRST');
scan($holder, 'first');
is($cluster->query('SELECT relation FROM pg_stat_gpu_cache WHERE pinned'), 'first', 'a table is pinned by its name');
$cluster->query("SELECT load('$_')") for (qw(second third fourth)) x 2;
ok(is_resident('first'), 'and no load evicts it');
$cluster->reload('pg_gpu.cache_pin' => '');
$cluster->query("SELECT load('$_')") for (qw(second third fourth)) x 2;
ok(!is_resident('first'), 'until it is unpinned');

# Two contexts.
$cluster->reload('pg_gpu.cache_size' => -1);
$cluster->reload_service('pg_gpu.devices' => "$device, $device");
my $PLACES = q{SELECT string_agg(device_id::text, ',' ORDER BY device_id) FROM pg_stat_gpu_cache WHERE pages_resident > 0 AND relation = };
sub devices_of { return $cluster->query("$PLACES '$_[0]'::regclass") }
sub grouping { return "SELECT count(DISTINCT body) FROM $_[0]" }
$cluster->query(q{SELECT load('first')});
is(devices_of('first'), '0,1', 'a load spreads a table over two devices');
$holder->query(grouping($_)) for qw(first second);
is(join(' ', sort map { devices_of($_) } qw(first second)), '0 1', 'whole queries gather their tables, each on one');
for my $table (qw(first second)) {
    $cluster->query('SELECT pg_stat_gpu_reset()');
    is(query_node($holder, grouping($table))->{'Pages Streamed'}, 0, "a query of $table then streams nothing");
    is($cluster->query('SELECT device_id FROM pg_stat_gpu WHERE queries > 0'), devices_of($table), 'since it runs there');
}
same_rows_ok($holder, 'SELECT count(*) FROM first JOIN second USING (body)', 'a join of both');
$holder->query('SELECT pg_advisory_lock(1)');
$sessions[$_]->start('SELECT await(id) FROM gate GROUP BY 1'), $cluster->poll("SELECT sum(queries_running) > $_ FROM pg_stat_gpu")
  for 0, 1;
is_deeply($cluster->device_column('queries_running'), [ 1, 1 ], 'queries whose tables are nowhere go by load');
$holder->query('SELECT pg_advisory_unlock_all()');
is_deeply([ map { $_->result } @sessions[ 0, 1 ] ], [ 1, 1 ], 'and finish');

done_testing;
