# Unforced plans follow the cache: a query with many groups fills it, and prepared plans change when it is lost.
use strict;
use warnings;
use Cache;
use Cluster;
use JSON::PP;
use Test::More;
use Time::HiRes 'sleep';

my $cluster = cache_cluster(max_parallel_workers_per_gather => 4, 'pg_gpu.devices' => 'cpu', work_mem => '32MB');
$cluster->query(q{
    CREATE TABLE sales WITH (fillfactor = 30) AS
    SELECT id, hashint4(id) & 16383 AS part, (id % 50)::numeric(8, 2) AS quantity FROM generate_series(1, 600000) id;
    VACUUM ANALYZE sales});
my $pages = $cluster->query("SELECT heap_pages('sales')");
my $session = $cluster->session;
$session->query('SET pg_gpu.enabled = on');

# Runs a statement and says how: "stock", or whether it was parallel and where most of its pages came from.
sub course {
    my ($sql) = @_;
    my $node = decode_json($session->query("EXPLAIN (ANALYZE, FORMAT JSON) $sql"))->[0]{Plan};
    $node = $node->{Plans}[0] while $node->{Plans};
    return 'stock' unless $node->{'Custom Plan Provider'};
    my $is_resident = $node->{'Pages Resident'} + ($node->{'Pages Skipped'} // 0) > $pages / 2;
    return join ' ', $node->{'Parallel Aware'} ? 'parallel' : 'serial', $node->{'Pages Streamed'} > $pages / 2 ? 'streamed' : (),
      $is_resident ? 'resident' : ();
}

my $GROUPS = 'SELECT part, count(*), sum(quantity) FROM sales GROUP BY part';
my $DIGEST = "SELECT md5(string_agg(ROW(g.*)::text, '' ORDER BY part)) FROM ($GROUPS) g";
is(course($GROUPS), 'serial streamed resident', 'a query with many groups loads its columns first');
is(course($GROUPS), 'serial resident', 'and the next finds them');
$cluster->query("SELECT gpu_cache_drop('sales')");
is($session->query($DIGEST), $cluster->query($DIGEST), "its groups are stock's");
like(cached($cluster, 'sales'), qr/^\{part,quantity\} resident $pages,/, 'only its own columns are loaded');

my $writer = $cluster->session;
$writer->query('BEGIN; SELECT pg_current_xact_id()');
$cluster->query('UPDATE sales SET quantity = 1 WHERE id % 40 = 0');
is($session->query($DIGEST), $cluster->query($DIGEST), 'they are also when an open writer keeps the pages out');
my $STREAMED = 'SELECT sum(pages_streamed) FROM pg_stat_gpu';
my $streamed = $cluster->query($STREAMED);
course($GROUPS);
cmp_ok($cluster->query($STREAMED) - $streamed, '<', 1.5 * $pages, 'after which the table is not read twice again');
$writer->query('COMMIT');

# A session plans again at most five times a second, and the run that notices a change still has the old plan.
sub prepared_course {
    sleep 0.25;
    course('EXECUTE total');
    return course('EXECUTE total');
}

$cluster->query("SELECT load('sales')");
# A user's aggregate keeps this from being a whole query, which starts its own workers.
$session->query(q{
    CREATE AGGREGATE own_sum(numeric) (sfunc = numeric_add, stype = numeric, combinefunc = numeric_add, parallel = safe);
    SET parallel_setup_cost = 500;
    PREPARE total AS SELECT own_sum(quantity) FROM sales WHERE part < 100});
is(prepared_course(), 'serial resident', 'a resident plan starts no workers');

$cluster->query(q{
    CREATE TABLE notes AS SELECT id, id % 1000 * 0.5 AS score, repeat(md5(id::text), 10) AS body FROM generate_series(1, 100000) id;
    VACUUM ANALYZE notes});
my $WIDE = "SELECT md5(string_agg(body, '' ORDER BY id)) FROM notes WHERE score < 1";
is($session->query($WIDE), $cluster->query($WIDE), "wide rows are stock's");
like(cached($cluster, 'notes'), qr/^\{score\} resident/, 'and the CPU device keeps only the column that it filters');
unlike($session->query('BEGIN; SET LOCAL parallel_tuple_cost = 0; EXPLAIN SELECT * FROM notes WHERE score < 150; COMMIT'),
    qr/Gpu/, 'workers do not make it worth fetching rows from every page');

$cluster->query(q{CREATE INDEX ON notes (score); SELECT gpu_cache_load('notes', '{id, score}')});
unlike($session->query("EXPLAIN SELECT $_ FROM notes WHERE score < 1.5"), qr/Gpu/, "an index that finds 300 rows serves $_")
  for 'id', 'max(id)';
like($session->query('EXPLAIN SELECT max(id) FROM notes WHERE score < 25'), qr/Gpu/, 'but not one that finds 5,000');
unlike($session->query('EXPLAIN SELECT body FROM notes WHERE score < 5'), qr/Gpu/,
    'an index serves rows that would be fetched from the heap anyway');

$cluster->query(q{
    CREATE TABLE parted (LIKE sales) PARTITION BY RANGE (id);
    CREATE TABLE indexed PARTITION OF parted FOR VALUES FROM (0) TO (590000);
    CREATE TABLE unindexed PARTITION OF parted FOR VALUES FROM (590000) TO (595000);
    CREATE TABLE middle PARTITION OF parted DEFAULT PARTITION BY HASH (id);
    CREATE TABLE deep PARTITION OF middle FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE deep_too PARTITION OF middle FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO parted TABLE sales;
    CREATE INDEX ON indexed (id);
    CREATE TABLE wanted AS SELECT 7 AS id;
    VACUUM ANALYZE parted, wanted});
$cluster->query("SELECT load('parted')");
my $PROBE = 'EXPLAIN SELECT * FROM wanted JOIN parted USING (id) WHERE part < 100';
like($session->query($PROBE), qr/Nested Loop.*Index Cond: \(id = wanted.id\)/s,
    'a join still probes partitions by index, though some have none');

my $follower = stop_follower($cluster);
$cluster->query('DELETE FROM sales WHERE id = 1');
like(prepared_course(), qr/^(?:stock|parallel streamed)$/, 'while the follower lags, a prepared plan is parallel');
kill 'CONT', $follower;
ok(wait_until('it is resident', sub { prepared_course() eq 'serial resident' }), 'afterwards it is resident again');

$cluster->reload('pg_gpu.cache_size' => 0);
like(prepared_course(), qr/^(?:stock|parallel streamed)$/, 'after an eviction it is parallel');
$cluster->reload('pg_gpu.cache_size' => -1);

$cluster->reload_service('pg_gpu.devices' => '15');
$session->query('DISCARD PLANS');
is(prepared_course(), 'stock', 'with no device it is stock');
$cluster->reload_service('pg_gpu.devices' => 'cpu');
ok(wait_until('it is resident', sub { prepared_course() eq 'serial resident' }), 'and it returns with the device');

done_testing;
