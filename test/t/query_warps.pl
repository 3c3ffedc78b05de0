# The kernels of windows, aggregates and sorts give stock's rows in warps of 32 lanes. The CPU device's have one.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

need_stand_in();
my $cluster = Cluster->new(jit => 'off');
$cluster->start(stand_in_driver(1));
# A card sorts more than 65,536 rows by radix.
$cluster->query(q{
    CREATE EXTENSION pg_gpu;
    CREATE TABLE few AS
    SELECT id, nullif(hashint4(id) & 63, 7) AS n, (hashint4(id + 1) & 1023) / 4::float8 AS x, 'w' || id % 30 AS s,
           ARRAY['a', 'b' || id % 3] AS tags
    FROM generate_series(1, 1500) id;
    CREATE TABLE priced AS
    SELECT n, 'w' || id % 2 AS s, nullif(chr(65 + id % 3), 'B') AS t, x::numeric(8, 2) AS p, (n / 100.0)::numeric(3, 2) AS q FROM few;
    CREATE TABLE many AS SELECT id, hashint4(id) & 4095 AS h FROM generate_series(1, 70000) id;
    ANALYZE});
$cluster->wait_for_service;

my @QUERIES = split /\n/, <<'SQL';
SELECT n, bit_or(id), bit_and(id), bit_xor(id), stddev(id) FROM few GROUP BY n ORDER BY n
SELECT id, rank() OVER (PARTITION BY n ORDER BY x), lag(s) OVER (ORDER BY id) FROM few ORDER BY id
SELECT id, sum(id) OVER w, max(x) OVER w FROM few WINDOW w AS (ORDER BY n GROUPS 1 PRECEDING EXCLUDE TIES) ORDER BY id
SELECT id, count(*) OVER (PARTITION BY s ORDER BY x RANGE BETWEEN 5 PRECEDING AND 9 FOLLOWING) FROM few ORDER BY id
SELECT n, percentile_cont(0.5) WITHIN GROUP (ORDER BY x), mode() WITHIN GROUP (ORDER BY s) FROM few GROUP BY n ORDER BY n
SELECT n, s, sum(id) FROM few GROUP BY ROLLUP (n, s) ORDER BY 1, 2, 3
SELECT tag, count(*), max(initcap(s)) FROM few, unnest(tags) tag GROUP BY tag ORDER BY 1
SELECT id FROM many ORDER BY h, id DESC
SELECT left(s, 2)::char(2), n > 9, count(*), sum(p * (1 - q) * (q + 1)) FROM priced GROUP BY 1, 2 ORDER BY 1, 2
SELECT s, t, count(*), count(NULL::int), sum((1 - q) * (1 - q)) FROM priced GROUP BY 1, 2 ORDER BY 1, 2
SELECT DISTINCT ON (h % 3) id FROM many WHERE id < 9000 ORDER BY h % 3, h, id
SELECT id % 3, sum(CASE WHEN n < 9 THEN id * 0.25 WHEN n < 30 THEN -id WHEN n < 40 THEN 0.5 END) FROM few GROUP BY 1 ORDER BY 1
SELECT id / 40, sum(CASE WHEN id % 170 = 0 THEN id * 0.001 WHEN id < 900 THEN 0 END) FROM few GROUP BY 1 ORDER BY 1
SELECT count(*), sum(c) FROM (SELECT count(*) c FROM many GROUP BY nullif(id / 2, 7) * 1000003::int8) g
SELECT regexp_replace(s || id, '(\d)(\d*)', '\2-\1', 'g'), substring(s FROM 'w(.)$') FROM few GROUP BY 1, 2 ORDER BY 1, 2
SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY id % 9 ORDER BY h, id) n FROM many WHERE id < 5000) r WHERE n < 4 ORDER BY 1
SQL
for my $query (@QUERIES) {
    my ($stock, $ours) = map { $cluster->query("SET pg_gpu.force = on; SET pg_gpu.enabled = $_; $query") } qw(off on);
    ok($ours eq $stock, $query) or diag substr $ours, 0, 300;
}
is($cluster->query('SELECT kind, queries, query_fallbacks FROM pg_stat_gpu'), 'cuda|' . @QUERIES . '|0', 'each ran on the card');

$cluster->restart(stand_in_driver(1));
$cluster->reload('pg_gpu.memory_limit' => '16MB');
$cluster->wait_for_service;
$cluster->poll('SELECT memory_limit = 16 << 20 FROM pg_stat_gpu');
$cluster->query(q{SET pg_gpu.force = on; SELECT max(md5(id::text)) FROM many});
is($cluster->query('SELECT queries, query_fallbacks FROM pg_stat_gpu'), '1|0', 'under a low memory limit, fewer warps do the work');

done_testing;
