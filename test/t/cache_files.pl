# Files change without WAL naming their blocks: truncation, moves, copied databases, and wal_level = minimal.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster(wal_level => 'minimal', max_wal_senders => 0, wal_skip_threshold => 0,
    allow_in_place_tablespaces => 'on', max_prepared_transactions => 1);
$cluster->query("CREATE TABLESPACE other LOCATION ''");

$cluster->query("DELETE FROM items WHERE id > 90 * 22; SELECT load('items'); VACUUM items");
is(cached($cluster), '{id,k} resident 90, stale 0', 'pages that VACUUM cuts off leave the cache');
trace_is($cluster, 'resident 90', 'and the others stay');
$cluster->query('DELETE FROM items WHERE id > 80 * 22; VACUUM items;
                 INSERT INTO items SELECT -id, 1 FROM generate_series(1, 5 * 22) id');
trace_is($cluster, 'resident 80, not cached 5, kept 5', 'pages that are cut off and grow again are read again');
$cluster->query('DELETE FROM items; VACUUM items');
is(cached($cluster), 'nothing', 'an emptied table leaves nothing');
$cluster->query('INSERT INTO items SELECT id, id % 10 FROM generate_series(1, 10 * 22) id');
trace_is($cluster, 'not cached 10, kept 10', 'and starts afresh');

$cluster->query('ALTER TABLE items SET TABLESPACE other; DELETE FROM items WHERE id = 1;
                 ALTER TABLE items SET TABLESPACE pg_default');
trace_is($cluster, 'not cached 10, kept 10', 'a table moves to another tablespace and back');

my $session = $cluster->session;
my $FILL = 'INSERT INTO items SELECT id, id % 7 FROM generate_series(1, 30) id';
for my $start ('TRUNCATE items', "DROP TABLE items; CALL create_pages('items', 0)") {
    $session->query("BEGIN; $start; $FILL");
    trace_is($session, qr/^bypassed: .*exclusive lock/, 'a transaction that writes no WAL does not fill the cache');
    $session->query("TRUNCATE items; $FILL; UPDATE items SET k = 3 WHERE id = 1; COMMIT");
    trace_is($cluster, 'not cached 2, kept 2', 'its pages, which have no LSN, are kept after its commit');
    $cluster->query('DELETE FROM items WHERE id = 2');
    trace_is($cluster, qr/changed [12], kept/, 'and followed from then on');
}

$cluster->query("CALL create_pages('doomed', 1); SELECT load('doomed'); BEGIN; DROP TABLE doomed; PREPARE TRANSACTION 'p'");
my $ENTRIES = 'SELECT count(DISTINCT (datname, relid)) FROM pg_stat_gpu_cache';
is($cluster->query($ENTRIES), 2, 'a prepared DROP keeps the entry');
$cluster->query("COMMIT PREPARED 'p'; SELECT gpu_cache_drop('items')");
is($cluster->query($ENTRIES), 0, 'until it commits');

# Copies of one database have the same file numbers.
sub in_database { return $cluster->session($_[0]) }
$cluster->query('CREATE DATABASE original');
install_helpers($cluster, 'original');
$cluster->query("CALL create_pages('items', 10)", 'original');
$cluster->query('CREATE DATABASE copy TEMPLATE original OID 50000 STRATEGY FILE_COPY');
$cluster->query('UPDATE items SET k = k + 1', 'original');
trace_is(in_database($_), 'not cached 10, kept 10', "the table of database $_ is its own") for qw(copy original);
is($cluster->query('SELECT DISTINCT datname, relation IS NULL FROM pg_stat_gpu_cache ORDER BY 1'), "copy|t\noriginal|t",
    'the view names other databases, but not their tables');
is($cluster->query('CREATE ROLE reader IN ROLE pg_read_all_data; SET ROLE reader; SELECT count(*) FROM pg_stat_gpu_cache'),
    0, 'and only to pg_read_all_stats');

for my $strategy (qw(FILE_COPY WAL_LOG)) {
    $cluster->query('UPDATE items SET k = k + 1', 'original');
    $cluster->query('DROP DATABASE copy');
    is($cluster->query($ENTRIES), 1, 'dropping a database drops its entries');
    $cluster->query("CREATE DATABASE copy TEMPLATE original OID 50000 STRATEGY $strategy");
    trace_is(in_database('copy'), 'not cached 10, kept 10', "an OID is used again by $strategy");
}

$cluster->query('ALTER DATABASE copy SET TABLESPACE other');
$cluster->query('UPDATE items SET k = k + 1', 'copy');
$cluster->query('ALTER DATABASE copy SET TABLESPACE pg_default');
trace_is(in_database('copy'), 'not cached 10, kept 10', 'a database moves to another tablespace and back');

done_testing;
