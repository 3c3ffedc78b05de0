# A restart of the service or the server empties the cache, and pg_gpu.prewarm fills it again.
use strict;
use warnings;
use Cache;
use Cluster;
use Offload 'start_stuck_scan';
use Test::More;

my $cluster = cache_cluster(max_prepared_transactions => 1, 'pg_gpu.device_timeout' => '5min');
my $service = $cluster->wait_for_service;
$cluster->query("CALL create_pages('long', 600); SELECT load('items'), load('long')");

sub kill_service {
    kill 'KILL', $service;
    $service = $cluster->wait_for_service($service);
    return;
}

my $LONG = 'SELECT * FROM long WHERE k <> 3';
my ($cursor, $waiting) = map { $cluster->session } 1, 2;
$_->query('SET pg_gpu.enabled = on; SET pg_gpu.force = on') for $cursor, $waiting;
my $first = $cursor->query("BEGIN; DECLARE c CURSOR FOR $LONG; FETCH 5 FROM c");
kill 'STOP', $service;
start_stuck_scan($cluster, $waiting, $ROWS);
kill_service();
ok($waiting->result eq $cluster->query($ROWS), 'a resident scan survives the death of the service');
is(cached($cluster, 'long'), 'nothing', 'which empties the cache');
$cluster->query("SELECT gpu_cache_drop('items'); UPDATE items SET k = k + 1; SELECT load('items')");
ok("$first\n" . $cursor->query('FETCH ALL FROM c; COMMIT') eq $cluster->query($LONG),
    "a cursor does not take the new service's segments for its own");
trace_is($cluster, 'resident 100', 'or release them');

$cluster->query("DELETE FROM items WHERE id = 1; BEGIN; DELETE FROM items WHERE id = 100; PREPARE TRANSACTION 'p'");
my $victim = $cluster->session;
kill 'KILL', $victim->query('BEGIN; DELETE FROM items WHERE id = 200; SELECT pg_backend_pid()');
wait_until('the server has recovered', sub { $cluster->log_lines(qr/ready to accept connections/) == 2 });
$service = $cluster->wait_for_service($service);
trace_is($cluster, qr/^not cached 100, kept 9[89], too recent [12]$/, 'a crash restart empties the cache');
$cluster->query("COMMIT PREPARED 'p'");
trace_is($cluster, qr/^resident 9[89], not cached ([12]), kept \1$/, 'a recovered prepared transaction commits');

$cluster->query('CREATE DATABASE "Other"');
install_helpers($cluster, 'Other');
$cluster->query(q{CREATE TABLE parted (id int, k int) PARTITION BY LIST (k); CALL create_pages('items', 7);
                  ALTER TABLE parted ATTACH PARTITION items DEFAULT}, 'Other');

sub prewarms {
    my ($when) = @_;
    my $listing = "SELECT datname, sum(pages_resident) FROM pg_stat_gpu_cache GROUP BY 1 ORDER BY 1";
    wait_until('the tables are loaded', sub { $cluster->query($listing) eq "Other|7\npostgres|600" });
    trace_is($cluster, 'resident 600', "a listed table is loaded $when", $LONG);
    trace_is($cluster->session('Other'), 'resident 7', 'and so is a tree in another database');
    return;
}

$cluster->query("SELECT gpu_cache_drop('items')");
$cluster->reload('pg_gpu.prewarm' => 'missing.public.long, postgres.public.missing, postgres.pg_catalog.pg_tables, '
      . 'postgres.public.long, "Other".public.parted');
prewarms('when the list changes');
ok(scalar $cluster->log_lines(qr/WARNING: .*postgres\.public\.missing/), 'a missing table is logged, and stops no other');
ok(scalar $cluster->log_lines(qr/CONTEXT: +pg_gpu: prewarming \Q$_\E/), "an error names $_")
  for 'missing.public.long', 'postgres.pg_catalog.pg_tables';
kill_service();
prewarms('after a restart of the service');
$cluster->restart;
prewarms('after a restart of the server');

like($cluster->try_query("ALTER SYSTEM SET pg_gpu.prewarm = '$_'"), qr/ERROR:  22023: .*"pg_gpu\.prewarm"/,
    "'$_' is refused") for 'long', 'public.long', 'a.b.c.d', 'a.b.c,';

done_testing;
