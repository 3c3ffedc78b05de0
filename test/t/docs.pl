# The manual agrees with the server: the generated page is current, the settings are those that exist, and each
# construct runs where it is said to.
use strict;
use warnings;
use Cluster;
use Test::More;

my $cluster = Cluster->new('pg_gpu.devices' => 'cpu');
$cluster->start;
$cluster->query('CREATE EXTENSION pg_gpu');

is_deeply([ split /\n/, read_file('docs/expressions.md') ], [ split /\n/, $cluster->query('\i scripts/expressions.sql') ],
    'docs/expressions.md is what make docs writes');

my %documented = map { $_ => 1 } read_file('docs/settings.md') =~ /^\| `(pg_gpu\.\w+)` \|/mg;
ok($documented{$_}, "docs/settings.md has $_")
    for split /\n/, $cluster->query(q{SELECT name FROM pg_settings WHERE name LIKE 'pg\_gpu.%'});
unlike($cluster->try_query("SHOW $_"), qr/ERROR/, "$_ exists") for sort keys %documented;

$cluster->query(<<'SQL');
CREATE TABLE t AS
SELECT id, id % 50 AS n, 1 + id % 70 / 4::float8 AS x, 'word ' || id % 30 AS s,
       timestamptz '2024-01-01' + id * interval '1 hour' AS at, ('{UTC,Asia/Tokyo}'::text[])[1 + id % 2] AS zone,
       ARRAY['a', 'b' || id % 3] AS tags, jsonb_build_object('k' || id % 4, id) AS doc
FROM generate_series(1, 2000) id;
ANALYZE t;
SQL

sub place_of {
    my ($plan) = @_;
    return 'PostgreSQL' if $plan !~ /\A(Insert on.*\n\s*->\s+)?Custom Scan \(GpuQuery\)/;
    return 'a fallback' if $plan =~ /Fallback Reason/;
    return $plan =~ /^\s+(Host Call|Calls:)/m ? 'Host call' : $plan =~ /^\s+Host Rows/m ? 'Host rows' : 'Device';
}

my @constructs = read_file('docs/queries.md') =~ /^\| .+ \| ([^,|]+)[^|]* \| `([A-Z]+ .+)` \|$/mg;
cmp_ok(scalar @constructs, '>', 50, 'docs/queries.md has its table of constructs');
while (my ($place, $query) = splice @constructs, 0, 2) {
    my $plan = $cluster->query("BEGIN; SET pg_gpu.force = on; EXPLAIN (ANALYZE, BUFFERS off) $query; ROLLBACK");
    is(place_of($plan), $place, $query) or diag $plan;
}

done_testing;
