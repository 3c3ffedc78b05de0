# Whole queries finish on the device, with stock's rows, when their tables or their work exceed pg_gpu.memory_limit. The
# limit is never passed, and columns that do not fit stay packed in the host's tier.
use strict;
use warnings;
use Cache;
use Cluster;
use Digest::MD5 'md5_hex';
use Test::More;
use WholeQuery;

my $MB = 1024 * 1024;
my $cluster = cache_cluster('pg_gpu.memory_limit' => '12MB', 'pg_gpu.host_memory_limit' => '1GB', work_mem => '64MB',
    shared_buffers => '256MB');
$cluster->reload_service('pg_gpu.devices' => $cluster->device_column('kind')->[0] eq 'cuda' ? '0' : 'cpu');
$cluster->query(q{
    CREATE TABLE facts AS
    SELECT id, nullif(hashint8extended(id % 250000, 0), hashint8extended(7, 0)) AS sparse, id % 1000 AS few,
           CASE WHEN id % 2 = 0 THEN 1 ELSE id END * 1000003::int8 AS skewed, (id % 977 * 0.25)::numeric(8, 2) AS price,
           md5((id % 150000)::text) AS name
    FROM generate_series(1, 400000) id;
    CREATE UNLOGGED TABLE others AS SELECT id * 3 AS id, sparse, skewed, name FROM facts WHERE id % 4 <> 0;
    CREATE TABLE pairs AS SELECT id, id % 4 AS k FROM generate_series(1, 9000) id;
    VACUUM ANALYZE});

my $session = $cluster->session;
$session->query('SET pg_gpu.force = on');
my $watcher = $cluster->session;
$watcher->query('SELECT 1');
my $most_held = 0;

# Returns its node of EXPLAIN ANALYZE.
sub finishes {
    my ($query) = @_;
    my $stock = $session->query("SET pg_gpu.enabled = off; $query");
    $session->start("SET pg_gpu.enabled = on; $query");
    do {
        my $held = $watcher->query('SELECT memory_bytes FROM pg_stat_gpu');
        $most_held = $held if $held > $most_held;
    } until $session->answers_within(0.005);
    my $ours = $session->result;
    my $node = query_node($session, $query);
    ok($stock !~ /ERROR/ && md5_hex($ours) eq md5_hex($stock) && %$node && !$node->{Fallback}, $query)
      or diag substr($ours, 0, 200), "\n", substr($stock, 0, 200), "\n", $node->{'Fallback Reason'} // '';
    return $node;
}

for my $query (split /\n/, <<'SQL') {
SELECT count(*), sum(c), sum(s * few) FROM (SELECT sparse, count(*) c, sum(price) s, max(few) few FROM facts GROUP BY 1) g
SELECT name, count(DISTINCT few), min(name || id) FROM facts GROUP BY 1 ORDER BY 3 DESC LIMIT 20
SELECT skewed, few, count(*), sum(price / 3), avg(id::float8) FROM facts GROUP BY 1, 2 HAVING count(*) > 1 ORDER BY 1, 2
SELECT DISTINCT ON (sparse) sparse, id FROM facts ORDER BY sparse DESC, id
SELECT count(*), sum(a.id - b.id), max(b.name) FROM facts a JOIN others b USING (sparse)
SELECT count(*), count(b.id), sum(a.price) FROM facts a LEFT JOIN others b ON a.sparse = b.sparse AND a.id < b.id
SELECT count(*), sum(id) FROM facts a WHERE EXISTS (SELECT FROM others b WHERE b.name = a.name AND b.id > a.id)
SELECT count(*), sum(id) FROM facts a WHERE NOT EXISTS (SELECT FROM others b WHERE b.sparse = a.sparse)
SELECT count(*), sum(b.id), max(a.name) FROM facts a JOIN others b ON a.id * 1000003::int8 = b.skewed
SELECT id FROM facts ORDER BY price DESC, sparse NULLS FIRST, id
SELECT id FROM facts ORDER BY name, id DESC
SELECT count(DISTINCT m), max(m) FROM (SELECT min(name) OVER (ORDER BY id ROWS 9 PRECEDING) m FROM facts) w
SELECT sum(n * few) FROM (SELECT few, rank() OVER (PARTITION BY few % 3 ORDER BY sparse) n FROM facts) w
SQL
    cmp_ok(finishes($query)->{Passes} // 0, '>', 1, 'in several passes');
}

my $EXPLOSION = 'SELECT count(*), sum(a.id - b.id / 2) FROM pairs a JOIN pairs b USING (k) WHERE a.id <> b.id';
my $node = finishes($EXPLOSION);
cmp_ok($node->{'Device Memory'} + ($node->{'Host Memory'} // 0), '<', 24 * 1024, '20 million pairs take little memory');
like($session->query(q{SET statement_timeout = '300ms';
                       SELECT sum(length(md5(a.name || b.name))) FROM facts a JOIN facts b USING (few)}),
    qr/ERROR:  57014/, '160 million can be cancelled');
$session->query('RESET statement_timeout');
$cluster->poll('SELECT query_bytes + queries_running = 0 FROM pg_stat_gpu');
cmp_ok($most_held, '<=', 12 * $MB, 'the limit held throughout');

my $TIERS = q{SELECT host_bytes > 0, host_bytes < bytes FROM pg_stat_gpu_cache WHERE relation = 'facts'::regclass};
my $SCAN = q{SELECT * FROM facts WHERE few < 50 AND name LIKE 'a%'};
my $pages = $cluster->query(q{SELECT gpu_cache_drop('facts'); SELECT load('facts')}) =~ s/\s//gr;
is($cluster->query($TIERS), 't|t', 'a table that is larger than the limit lies in both tiers');
# Pages that the device gives up to queries come back with the next scan.
trace($cluster, $SCAN);
trace_is($cluster, "resident $pages", 'and is resident, scan after scan', $SCAN) for 1 .. 3;
$cluster->query('UPDATE facts SET few = 5 WHERE id = 399999');
trace_is($cluster, qr/^resident \d+, changed [12]\b/, "a change to a page in the host's tier is seen", $SCAN);

$cluster->reload('pg_gpu.memory_limit' => '256MB');
wait_until('it has moved to the device', sub { trace($cluster, $SCAN); $cluster->query($TIERS) eq 'f|t' });
pass('with room for it, it moves to the device');

$cluster->reload('pg_gpu.memory_limit' => '12MB', 'pg_gpu.host_memory_limit' => 0);
$cluster->poll('SELECT memory_bytes <= memory_limit AND host_memory_bytes + host_memory_limit = 0 FROM pg_stat_gpu');
my $SORT = 'SELECT id FROM facts ORDER BY name, id DESC';
same_rows_ok($session, $SORT, "without the host's tier");
like(query_node($session, $SORT)->{'Fallback Reason'}, qr/too little memory/, 'PostgreSQL does the work');
is($cluster->query('SELECT restarts FROM pg_stat_gpu'), 0, 'the service never restarted');

done_testing;
