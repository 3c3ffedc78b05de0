# examples/replica.sh: a standby offloads, and follows the writes of a primary that does not load pg_gpu.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

my $primary = Cluster->new(shared_preload_libraries => '');
$primary->start;
$primary->query('CREATE TABLE items AS SELECT id, id % 1000 AS k FROM generate_series(1, 400000) id; VACUUM ANALYZE items');

my $replica = Cluster->new_from(sub {
    my ($folder, $data) = @_;
    return ('examples/replica.sh', "host=$primary->{folder} user=postgres dbname=postgres", $data, "unix_socket_directories=$folder");
});
$replica->start;
$replica->wait_for_service;

$replica->query($SCAN);
is($replica->analyzed($SCAN)->{'Pages Streamed'}, 0, 'at default settings, the second scan on the standby is resident');
my $written = $primary->query('UPDATE items SET k = 3 WHERE id = 5; SELECT pg_current_wal_insert_lsn()');
$replica->poll("SELECT pg_last_wal_replay_lsn() >= '$written'");
is($replica->query($SCAN), $primary->query($SCAN), 'it sees a later write');
is($primary->analyzed($SCAN)->{'Node Type'}, 'Seq Scan', 'the primary runs stock plans');
unlike(read_file('/proc/' . $primary->postmaster_pid . '/maps'), qr/pg_gpu\.so/, 'and has not loaded the library');

done_testing;
