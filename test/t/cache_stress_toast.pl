# Filters of TOASTed values give stock's rows beside writers and vacuum, on a primary and on a standby.
use strict;
use warnings;
use Churn;
use Cluster;
use Test::More;

my ($primary, $standby) = start_churn(q{
    ALTER TABLE churned SET (toast.vacuum_truncate = off),
        ADD packed text GENERATED ALWAYS AS (CASE WHEN id % 16 = 0 THEN repeat(md5(id::text), 200) || k::text END) STORED,
        ADD outside text GENERATED ALWAYS AS (CASE WHEN id % 16 = 8 THEN repeat(md5(id::text), 100) || k::text END) STORED;
    ALTER TABLE churned ALTER outside SET STORAGE EXTERNAL}, 'pg_gpu.auto_fill' => 'on');

my @queries = (q{SELECT id, k FROM churned WHERE packed LIKE '%3'}, q{SELECT id, outside FROM churned WHERE outside ~ '^a.*[1-4]$'},
    q{SELECT right(coalesce(packed, outside), 1), count(*), sum(id) FROM churned GROUP BY 1 ORDER BY 1});
for ([ primary => $primary ], [ standby => $standby ]) {
    my ($name, $cluster) = @$_;
    scans_agree($name, $cluster, \@queries, '');
    is($cluster->query("SELECT sum(pages_resident) > 10 * $ROUNDS, sum(fallbacks + query_fallbacks) FROM pg_stat_gpu"), 't|0',
        "$name: they ran on resident pages");
}
writers_were_sound($primary, $standby);

done_testing;
