# Serializable transactions use the cache, take a sequential scan's predicate locks, and never commit a write skew.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster();
$cluster->query(q{
    CREATE TABLE parted (id int, k int) PARTITION BY LIST (k);
    CREATE TABLE part_0 PARTITION OF parted FOR VALUES IN (0);
    CREATE TABLE part_1 PARTITION OF parted FOR VALUES IN (1);
    INSERT INTO parted SELECT id, id % 2 FROM generate_series(1, 2000) id;
    VACUUM ANALYZE parted;
    SELECT load('items'), load('parted')});
my ($reader, $writer, $keeper) = map { $cluster->session } 1 .. 3;
my $BEGIN = 'BEGIN ISOLATION LEVEL SERIALIZABLE';
my $OFFLOAD = 'SET LOCAL pg_gpu.enabled = on; SET LOCAL pg_gpu.force = on';

my $LOCKS = q{SELECT string_agg(locktype || ' ' || relation::regclass, ', ' ORDER BY relation)
              FROM pg_locks WHERE mode = 'SIReadLock'};
my $RESIDENT = 'SELECT sum(pages_resident) FROM pg_stat_gpu';
for my $query ('SELECT FROM items WHERE k = 77', 'SELECT FROM parted WHERE id > 0 LIMIT 1',
    'SELECT FROM items JOIN parted p USING (id) WHERE p.k = 1 HAVING count(*) = 0') {
    my $resident = $cluster->query($RESIDENT);
    my ($ours, $stock) = map { $reader->query("$BEGIN; $_; $query; $LOCKS; ROLLBACK") } $OFFLOAD, '';
    ok($ours =~ /relation \w+/ && $ours eq $stock && $cluster->query($RESIDENT) > $resident,
        "resident, with stock's locks: $query") or diag "$ours instead of $stock";
}

$writer->query("$BEGIN; UPDATE items SET k = 3 WHERE ctid = '(0,1)'");
$reader->query($BEGIN);
trace_is($reader, 'resident 99, changed 1, too recent 1', 'beside an idle writer, only its page streams');

$keeper->query('SELECT pg_advisory_lock(1)');
$writer->start('DO $$ BEGIN PERFORM pg_advisory_lock(2); WHILE NOT pg_try_advisory_lock(1) LOOP END LOOP; END $$');
$cluster->poll(q{SELECT count(*) = 2 FROM pg_locks WHERE locktype = 'advisory'});
trace_is($reader, 'bypassed: the transaction is serializable, and a statement is writing the table',
    'beside one that may be in the middle of a change, all do');
$keeper->query('SELECT pg_advisory_unlock(1)');
$writer->result;
$_->query('ROLLBACK') for $reader, $writer;

# Each client takes one of two doctors off call if both are on, and otherwise calls both. One must always be left.
$cluster->query(q{
    CREATE TABLE doctors (id int PRIMARY KEY, on_call boolean) WITH (fillfactor = 10);
    INSERT INTO doctors SELECT id, id IN (1, 1000) FROM generate_series(1, 2000) id;
    CREATE PROCEDURE take_turn(doctor int) LANGUAGE plpgsql AS $$
    DECLARE
        present int;
    BEGIN
        SET LOCAL pg_gpu.enabled = on;
        SET LOCAL pg_gpu.force = on;
        SELECT count(*) INTO present FROM doctors WHERE on_call;
        SET LOCAL pg_gpu.enabled = off;
        IF present = 0 THEN RAISE 'nobody is on call'; END IF;
        UPDATE doctors SET on_call = present < 2 WHERE id = doctor AND on_call = (present = 2);
    END $$;
    ANALYZE doctors});
my $script = "$cluster->{folder}/turn.sql";
open my $file, '>', $script or die $!;
print $file "\\set doctor 1 + 999 * random(0, 1)\n$BEGIN;\nCALL take_turn(:doctor);\nCOMMIT;\n";
close $file or die $!;
my $resident = $cluster->query($RESIDENT);
ok(eval { $cluster->run_client(qw(pgbench --no-vacuum --client=4 --transactions=500), "--file=$script", 'postgres'); 1 },
    'racing transactions never leave nobody on call') or diag substr($@, 0, 2000);
cmp_ok($cluster->query($RESIDENT) - $resident, '>', 500 * 50, 'though they read resident pages');
ok($cluster->log_lines(qr/could not serialize access due to read\/write/), 'and conflict');

done_testing;
