# A full cache gives up cold columns before hot ones, and a table of any width can be cached.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;
use WholeQuery;

my $cluster = cache_cluster('pg_gpu.cache_size' => '8MB', 'pg_gpu.chunk_size' => '256kB');
$cluster->reload_service('pg_gpu.devices' => $cluster->device_column('kind')->[0] eq 'cuda' ? '0' : 'cpu');
my $session = $cluster->session;

# Each column of text takes 3 MB on the device, so two fit.
my %pages = map {
    $_ => $session->query("
        CREATE TABLE $_ AS SELECT id, repeat(md5('a' || id), 10) a, repeat(md5('b' || id), 10) b, repeat(md5('c' || id), 10) c
        FROM generate_series(1, 9000) id;
        SELECT heap_pages('$_')")
} qw(notes letters);

my @failures;
sub scan {
    my ($table, $column) = @_;
    my $pages = trace($session, "SELECT count(*) FROM $table WHERE $column LIKE 'a%'");
    push @failures, $pages if $pages =~ /FAILED|ERROR|fallbacks|bypassed/;
    return $pages;
}
sub is_resident { return scan(@_) eq "resident $pages{$_[0]}" }

# Memory comes back a moment after its eviction, so it may take more than one scan.
sub settle {
    my ($table, $column) = @_;
    return wait_until("$table.$column is resident", sub { is_resident($table, $column) });
}

is($session->query("SELECT load('notes', '{id,a,b}')"), $pages{notes}, 'two wide columns fit');
scan('notes', 'a');
scan('letters', 'a');
ok(is_resident('notes', 'b') && is_resident('notes', 'a'), 'a one-off scan of another table evicts neither');

wait_until('the other table is resident', sub { scan('notes', 'a'); is_resident('letters', 'a') });
ok(is_resident('notes', 'a'), 'a repeated one leaves the column that is in use');
like(scan('notes', 'b'), qr/lacking columns/, 'and takes the place of the cold one');

$session->query("SELECT gpu_cache_drop('letters')");
settle('notes', 'b');
wait_until('a third column is resident', sub { scan('notes', 'a'); is_resident('notes', 'c') });
ok(is_resident('notes', 'a'), "a table's new column leaves its hot one");
like(scan('notes', 'b'), qr/lacking columns/, 'and takes the place of its cold one');

my $cursor = $cluster->session;
my $COLD = 'SELECT id, md5(b) FROM notes WHERE id > 0';
$session->query("SELECT gpu_cache_drop('notes')");
wait_until('they are loaded', sub { $session->query("SELECT load('notes', '{id,a,b}')") == $pages{notes} });
my $streamed = $session->query('SELECT pages_streamed FROM pg_stat_gpu');
my $first = $cursor->query("SET pg_gpu.enabled = on; SET pg_gpu.force = on; BEGIN; DECLARE c CURSOR FOR $COLD; FETCH 1 FROM c");
is($session->query('SELECT pages_streamed FROM pg_stat_gpu'), $streamed, 'a cursor starts on resident columns');
sub bytes_of_notes { return $session->query(q{SELECT bytes FROM pg_stat_gpu_cache WHERE relation = 'notes'::regclass}) }
my $bytes = bytes_of_notes();
wait_until('one of them is evicted', sub { scan('notes', 'a'); scan('letters', 'a'); bytes_of_notes() < $bytes - 1e6 });
ok("$first\n" . $cursor->query('FETCH ALL FROM c; COMMIT') eq $session->query($COLD), 'and keeps them when they are evicted');
ok(settle('letters', 'a'), 'their memory is free once it has ended');

$session->query("SELECT gpu_cache_drop('notes'), gpu_cache_drop('letters')");
$cluster->poll('SELECT cache_bytes = 0 FROM pg_stat_gpu');
is($session->query('SELECT fallbacks FROM pg_stat_gpu') . "@failures", 0, 'every scan was right, and no memory is lost');

$cluster->reload('pg_gpu.cache_size' => '200MB', 'pg_gpu.device_timeout' => '1min');
$cluster->poll('SELECT cache_limit > 1e8 FROM pg_stat_gpu');
my @types = qw(int2 text bool int2);
my $definitions = join ', ', map { "c$_ $types[$_ % 4]" } 1 .. 1599;
my $values = join ', ', map { $_ % 4 == 2 ? "id % $_ = 0" : "nullif(id * $_ % 97, 5)" } 1 .. 1599;
my $widest = $session->query("
    CREATE TABLE widest (id int, $definitions) PARTITION BY HASH (id);
    CREATE TABLE widest_0 PARTITION OF widest FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE widest_1 PARTITION OF widest FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO widest SELECT id, $values FROM generate_series(1, 400) id;
    ANALYZE widest_0, widest_1;
    SELECT heap_pages('widest_0') + heap_pages('widest_1')");
sub columns_cached { return $session->query('SELECT DISTINCT cardinality(columns) FROM pg_stat_gpu_cache') }

for my $first (1, 51, 101) {
    my $clauses = join ' OR ', map { "c$_ IS NULL" } $first .. $first + 49;
    trace_is($session, qr/^(?:not cached|lacking columns) $widest, kept $widest/, 'a query adds fifty columns',
        "SELECT count(*) FROM widest WHERE $clauses");
}
is(columns_cached(), 150, 'and they all stay');
is($session->query("SELECT load('widest')"), $widest, 'a partitioned table of 1,600 columns is loaded');
is(columns_cached(), 1600, 'with all of them');
my $SCAN = 'SELECT c1, c258, c1597, c1599 FROM widest WHERE c1000 > 0 AND c65 <> c1593';
my $WHOLE = 'SELECT c1597, c1598, sum(c1599 + c3), min(c257) FROM widest GROUP BY 1, 2';
sub are_resident {
    my ($when) = @_;
    trace_is($session, qr/^resident \d+$/, "a scan finds far columns resident $when", $SCAN);
    my $forced = $cluster->session;
    $forced->query('SET pg_gpu.force = on');
    same_rows_ok($forced, $WHOLE, "a whole query $when");
    return is(query_node($forced, $WHOLE)->{'Pages Streamed'}, 0, 'with no page streamed');
}
are_resident('after the load');
$session->query("UPDATE widest SET c1599 = 77, c1597 = 'changed' WHERE id = 7");
trace_is($session, qr/kept [12]\b/, 'a changed page is kept', 'SELECT count(*) FROM widest WHERE id > 0');
are_resident('after that');

$session->query("SELECT gpu_cache_drop('widest')");
my $service = $cluster->wait_for_service;
kill 'STOP', $service;
$session->start("SELECT gpu_cache_load('widest', '{id}') > 0");
$cluster->poll(q{SELECT bool_or(wait_event_type = 'Extension' AND now() > query_start + '5.5 s') FROM pg_stat_activity
                 WHERE query LIKE 'SELECT gpu_cache_load%'});
kill 'CONT', $service;
like($session->result, qr/NOTICE:  00000: loading table "widest": \d+ of \d+ pages have been read\n.*^t\z/ms,
    'a long load tells of its progress');

done_testing;
