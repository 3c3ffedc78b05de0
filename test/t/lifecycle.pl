# A dump and restore, pg_upgrade, DROP EXTENSION and removing the preload each leave a working database.
# UPGRADE_FROM may name the bin folder of an older PostgreSQL to upgrade from, which has pg_gpu installed.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

my $SETUP = 'CREATE VIEW busy AS SELECT device_id, chunks FROM pg_stat_gpu; CREATE ROLE operator_role;
             GRANT EXECUTE ON FUNCTION pg_stat_gpu_reset() TO operator_role; ALTER ROLE postgres SET pg_gpu.chunk_size = 64';

sub is_whole {
    my ($cluster, $name, $stock) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    $cluster->wait_for_service;
    offload_ok($cluster, "$name: scans are offloaded");
    is($cluster->query($SCAN), $stock, 'the rows are there');
    is($cluster->query(q{SELECT count(*) > 0, has_function_privilege('operator_role', 'pg_stat_gpu_reset()', 'EXECUTE'),
                                has_function_privilege('operator_role', 'gpu_probe(int)', 'EXECUTE'),
                                current_setting('pg_gpu.chunk_size') FROM busy}),
        't|t|f|512kB', 'so are views on the extension, grants and settings');
    return;
}

my ($old, $stock);
{
    local $ENV{PATH} = join ':', $ENV{UPGRADE_FROM} // (), $ENV{PATH};
    $old = Cluster->new;
    $old->start;
}
$old->create_items(5000);
$old->query("$SETUP; SELECT gpu_cache_load('items')");
$stock = stock_rows($old);
my $dump = "$old->{folder}/dump.sql";
$old->run_client('pg_dumpall', '--file', $dump);

# The role postgres exists already, and that is the one error that a dump of a whole cluster always gives.
my $restored = Cluster->new(shared_preload_libraries => '');
$restored->start;
my @errors = grep { /ERROR:/ && !/role "postgres" already exists/ } split /\n/, $restored->try_query("\\i $dump\n");
is_deeply(\@errors, [], 'a dump restores into a server that does not preload the library');
is($restored->query($SCAN), $stock, 'which answers queries');
$restored->configure(shared_preload_libraries => 'pg_gpu');
$restored->restart;
is_whole($restored, 'restored', $stock);

$old->stop;
my $upgraded = Cluster->new;
$upgraded->upgrade_from($old, $ENV{UPGRADE_FROM});
$upgraded->start;
is_whole($upgraded, 'upgraded', $stock);

$upgraded->query("SELECT gpu_cache_load('items')");
like($upgraded->try_query('DROP EXTENSION pg_gpu'), qr/ERROR:  2BP01/, 'a view on the extension keeps it from being dropped');
$upgraded->query('DROP EXTENSION pg_gpu CASCADE');
is($upgraded->query("$STREAM; $SCAN"), $stock, 'without the extension, queries run');
$upgraded->query('UPDATE items SET k = 3 WHERE id = 1; CREATE EXTENSION pg_gpu');
is($upgraded->query("SET pg_gpu.force = on; $SCAN"), stock_rows($upgraded), 'created again, it has missed no write');

$restored->configure(shared_preload_libraries => '', 'pg_gpu.cache_size' => '1GB');
$restored->restart;
is($restored->query($SCAN), $stock, 'without the preload, queries run, even with its settings left behind');
$restored->run_client('pg_dumpall', '--file', $dump);
is($restored->query('SET client_min_messages = warning; DROP EXTENSION pg_gpu CASCADE'), '', 'and it can be dumped and dropped');

done_testing;
