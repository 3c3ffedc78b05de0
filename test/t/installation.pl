# Offload needs both the preloaded library and the extension. Without either, queries run as stock.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

my $cluster = Cluster->new(shared_preload_libraries => '');
$cluster->start;
$cluster->create_items(1000);
my $stock = $cluster->query($SCAN);

for my $source ('gpu_info()', 'pg_stat_gpu') {
    like($cluster->try_query("SELECT * FROM $source"), qr/ERROR:  55000: .*^HINT:  [^\n]*shared_preload_libraries/ms,
        "without preloading, $source says what to add");
}
my $loaded = "LOAD 'pg_gpu'; $STREAM";
is($cluster->analyzed($SCAN, $loaded)->{'Node Type'}, 'Seq Scan', 'loading the library late offloads nothing');

$cluster->configure(shared_preload_libraries => 'pg_gpu');
$cluster->restart;
$cluster->wait_for_service;
offload_ok($cluster, 'preloading is all that was missing');

# One session sees the extension go and come back.
my $session = $cluster->session;
$session->query("$STREAM; PREPARE scan AS $SCAN");
like($session->query('EXPLAIN EXECUTE scan'), qr/GpuScan/, 'a database with the extension is offloaded');
$cluster->query('DROP EXTENSION pg_gpu');
like($session->query("EXPLAIN $SCAN"), qr/^Seq Scan/, 'one without it is not');
is($session->query('EXECUTE scan'), $stock, 'an older plan still gives the right rows');
$cluster->query('CREATE SCHEMA elsewhere; CREATE EXTENSION pg_gpu SCHEMA elsewhere');
like($session->query("EXPLAIN $SCAN"), qr/GpuScan/, 'the extension can be in any schema');

$cluster->query('CREATE TABLE items (id int, k int)', 'template1');
like($cluster->query("$STREAM; EXPLAIN $SCAN", 'template1'), qr/^Seq Scan/, 'other databases are left alone');

done_testing;
