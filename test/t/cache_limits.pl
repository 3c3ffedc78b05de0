# pg_gpu.cache_size bounds the cache, and decides with the tables' use what stays in it.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $MB = 1024 * 1024;
my $cluster = cache_cluster('pg_gpu.cache_size' => '4MB', 'pg_gpu.chunk_size' => '128kB', 'pg_gpu.cache_map_size' => '1MB');
my $device = $cluster->device_column('kind')->[0] eq 'cuda' ? '0' : 'cpu';
$cluster->reload_service('pg_gpu.devices' => $device);

# Hot and rival take 2.5 MB each on the device, and large 6 MB.
my %pages;
for ([ hot => 7500 ], [ rival => 7500 ], [ large => 18000 ]) {
    my ($table, $rows) = @$_;
    $pages{$table} = $cluster->query("CREATE TABLE $table (id int, body text);
        INSERT INTO $table SELECT id, repeat(md5(id::text), 10) FROM generate_series(1, $rows) id;
        SELECT heap_pages('$table')");
}

my $session = $cluster->session;
sub query_of { return "SELECT id FROM $_[0] WHERE body LIKE 'a%'" }
sub held { return $session->query('SELECT cache_bytes FROM pg_stat_gpu') }
sub resident { return cached($session, $_[0]) =~ /resident (\d+)/ ? $1 : 0 }

my (@failures, $most_held);
sub scan {
    my $pages = trace($session, query_of($_[0]));
    push @failures, $pages if $pages =~ /FAILED|ERROR|fallbacks|bypassed/;
    my $held = held();
    $most_held = $held if $held > ($most_held // 0);
    return $pages;
}

is($session->query('SELECT cache_bytes, cache_limit FROM pg_stat_gpu'), '0|' . 4 * $MB, 'no memory is taken at first');
trace($session);
ok(held() > 0 && held() <= $MB / 2, 'a small table takes a small part');

scan('hot') for 1, 2;
like(scan('large'), qr/^not cached $pages{large}\b/, 'a table that does not fit is scanned');
is(scan('hot'), "resident $pages{hot}", 'and that one scan evicts nothing hot');
scan($_) for qw(large hot large hot large);
is(scan('hot'), "resident $pages{hot}", 'nor do scans that alternate with the hot ones');

# Memory comes back a moment after its eviction, so it may take more than one scan.
wait_until('the rival is resident', sub { scan('rival') eq "resident $pages{rival}" });
cmp_ok(resident('hot'), '<', $pages{hot}, 'a table that is scanned again and again evicts colder ones');

wait_until('the large table has settled', sub { scan('large') !~ /kept/ && resident('rival') == 0 });
my @traces = map { scan('large') } 1 .. 4;
my ($part) = $traces[-1] =~ /^resident (\d+), not cached \d+$/;
ok($part && $part > $pages{large} * 0.45, 'a table larger than the cache keeps a part of itself') or diag "@traces";
is($traces[-2], $traces[-1], 'which is stable');

wait_until('the hot table is loaded', sub { $session->query("SELECT load('hot')") == $pages{hot} });
cmp_ok(resident('large'), '<', $part, 'loading by hand evicts even what was just used');
cmp_ok($most_held, '<=', 4 * $MB, 'the limit held throughout');

# Cursors that have not yet asked for most of their segments.
my $cursor = $cluster->session;
my $ALL = 'SELECT id, md5(body) FROM hot WHERE id > 0';
sub survives {
    my ($name, $eviction) = @_;
    wait_until('the hot table is loaded', sub { $session->query("SELECT load('hot')") == $pages{hot} });
    my $streamed = $session->query('SELECT pages_streamed FROM pg_stat_gpu');
    my $first = $cursor->query("SET pg_gpu.enabled = on; SET pg_gpu.force = on;
                                BEGIN; DECLARE c CURSOR FOR $ALL; FETCH 1 FROM c");
    is($session->query('SELECT pages_streamed FROM pg_stat_gpu'), $streamed, 'a cursor starts on resident pages');
    $eviction->();
    ok("$first\n" . $cursor->query('FETCH ALL FROM c; COMMIT') eq $session->query($ALL), "and survives $name");
    is($session->query('SELECT fallbacks FROM pg_stat_gpu'), 0, 'with its segments');
    return;
}

survives('an eviction', sub { $session->query("SELECT load('large')") });
my $service = $cluster->wait_for_service;
survives('a lower limit', sub {
    $cluster->reload('pg_gpu.cache_size' => '1MB');
    $cluster->poll("SELECT cache_limit = $MB FROM pg_stat_gpu");
});
ok(wait_until('memory is given back', sub { held() <= $MB }), 'lowering the limit frees memory');
is($cluster->wait_for_service, $service, 'without a restart of the service');

$cluster->reload('pg_gpu.cache_size' => 0);
ok(wait_until('all memory is given back', sub { held() == 0 }), 'a size of 0 frees everything');
trace_is($cluster, 'bypassed: pg_gpu.cache_size is 0', 'and turns the cache off');
like($cluster->try_query("SELECT load('items')"), qr/ERROR:  55000: .*cache_size/, 'for loading too');

$cluster->reload('pg_gpu.cache_size' => -1);
$cluster->poll("SELECT cache_limit > 16 * $MB FROM pg_stat_gpu");
is($session->query("SELECT load('large')"), $pages{large}, 'the automatic size has room');

# Each table needs some of the map, however small it is.
$session->query(q{
    CREATE TABLE parted (id int) PARTITION BY LIST (id);
    SELECT format('CREATE TABLE part_%s PARTITION OF parted FOR VALUES IN (%1$s)', n) FROM generate_series(1, 120) n \gexec
    INSERT INTO parted SELECT generate_series(1, 120)});
trace($session, 'SELECT * FROM parted WHERE id > 0');
trace_is($session, qr/^resident \d+, (?:not cached|bypassed: pg_gpu.cache_map_size)/,
    'when the map is full, the rest streams', 'SELECT * FROM parted WHERE id > 0');
is_deeply(\@failures, [], 'every scan was right');

done_testing;
