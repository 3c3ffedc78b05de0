# The kernels that fill and read segments, run in warps by the stand-in driver.
use strict;
use warnings;
use Cache;
use Cluster;
use Offload;
use Test::More;

need_stand_in();
my $cluster = cache_cluster(environment => { stand_in_driver(1) }, includes => ['all_types']);
is_deeply($cluster->device_column('kind'), ['cuda'], 'the device is a card');
my $session = $cluster->session;
$session->query(q{CALL create_all_types(300);
                  ALTER TABLE all_types ADD added text DEFAULT 'old', ALTER distinctive SET STORAGE EXTERNAL;
                  UPDATE all_types SET distinctive = repeat('z', 9000) WHERE id = 77;
                  SET pg_gpu.chunk_size = '128kB'});
my $pages = $session->query("SELECT heap_pages('all_types')");
is($session->query("SELECT load('all_types')"), $pages, 'every type is loaded');

# Eight columns to a query. The one that sends rows to the heap would hide its neighbours' values.
my @outputs = split /\n/, $session->query(
    "SELECT as_stored(name) FROM columns_of('all_types') name WHERE name NOT IN ('odd_numeric', 'distinctive')");
while (my @some = splice @outputs, 0, 8) {
    trace_is($session, "resident $pages", 'values come back as they are stored: ' . join(' ', map { /^([^,]+)/ } @some),
        'SELECT ' . join(', ', @some) . ' FROM all_types WHERE k <> 3');
}
trace_is($session, qr/^resident $pages, heap fetches \d+$/, "or from the heap: $_", "SELECT $_ FROM all_types WHERE k <> 3")
  for qw(odd_numeric distinctive);

trace_is($session, qr/^resident $pages(?:, heap fetches \d+)?$/, $_, "SELECT id, repetitive FROM all_types WHERE $_")
  for split /\n\s*/, q{id < 0
    id = 299
    id BETWEEN 31 AND 65 AND boolean
    int2 < 0 OR int4 IS NULL
    int8 > 0 AND narrow_int8 % 3 = 1
    constant = 7 AND absent IS NULL
    float4 > 0 OR float8 = 'NaN'
    mixed_scale >= 1.5
    odd_numeric > 2
    fixed_scale * 2 + domain > 100 AND wide_numeric > 1e22
    date > '2000-01-01' AND timestamp < 'infinity'
    timestamptz >= '2024-01-05' AND timestamptz < '2024-01-08'
    repetitive = 'AIR'
    repetitive IN ('a', '', 'absent')
    repetitive LIKE '%本_' OR padded = 'bb'
    distinctive LIKE '%a%xxxxx'
    added = 'old' AND uuid IS NOT NULL};

$cluster->query("SELECT load('items'); DELETE FROM items WHERE id IN (1, 700, 730, 2200)");
trace_is($cluster, 'resident 96, changed 4, kept 4', 'stale pages are masked');
trace_is($cluster, 'resident 100', 'and patched');
trace_is($cluster, 'resident 100', 'rows are counted', 'SELECT count(*) FROM items WHERE k < 5');

$cluster->query(q{
    CREATE TABLE notes AS SELECT id * 0.5 AS score, repeat(md5(id::text), 15) AS body FROM generate_series(1, 20000) id;
    CREATE STATISTICS shares ON (score * score % 100), (score % 100) FROM notes;
    VACUUM ANALYZE notes;
    SELECT wait_for_older_writers()});
my $WIDE = 'SELECT body FROM notes WHERE score * score % 100 = 25';
# Dear clauses leave the choice of the card in no doubt, however slow it is.
my $COPYING = '{"pg_gpu.enabled": "on", "pg_gpu.force": "off", "pg_gpu.read_in_place": "off", "cpu_operator_cost": 1,
                "max_parallel_workers_per_gather": 0}';
sub heap_fetches {
    my ($query) = @_;
    my $run = "SELECT coalesce(figure('$query', 'Heap Fetches', '$COPYING'), 0)";
    $cluster->query($run);
    return $cluster->query($run);
}
is(heap_fetches($WIDE), $cluster->query("SELECT count(*) FROM ($WIDE) w"), 'where pages are copied, wide rows are fetched');
like(cached($cluster, 'notes'), qr/^\{score\} resident/, 'and only the filtered column is kept');
$cluster->query("SELECT load('notes')");
is(heap_fetches($WIDE), 0, 'but resident ones are used');

$cluster->configure(shared_buffers => '8MB');
$cluster->restart(stand_in_driver(1));
$cluster->wait_for_service;
is(heap_fetches('SELECT body FROM notes WHERE score % 100 < 1'), 200, 'beyond shared buffers, a few are fetched');
is(heap_fetches($WIDE), 0, 'but not so many that a scan would read less');
like(cached($cluster, 'notes'), qr/^\{score,body\} resident/, 'since those are kept');

done_testing;
