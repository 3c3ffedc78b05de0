# Scans that copy only a part of each wide row give stock's rows beside writers and vacuum, streamed and as fills.
use strict;
use warnings;
use Churn;
use Test::More;

my ($primary, $standby) = start_churn(
    'ALTER TABLE churned SET (fillfactor = 90), ADD pad text DEFAULT repeat(md5(random()::text), 15)',
    'pg_gpu.read_in_place' => 'off');

my @queries = (
    'SELECT * FROM churned WHERE id % 97 = 3',
    'SELECT *, ctid FROM churned WHERE k = 2 AND id < 400',
    'SELECT id, pad FROM churned WHERE id % 41 = 0');
my $WHOLE = 'SELECT count(*), sum(amount) FROM churned WHERE amount > 100';
my $STREAMED = '{"pg_gpu.enabled": "on", "pg_gpu.force": "on", "pg_gpu.enable_cache": "off", "enable_indexscan": "off",
                 "enable_bitmapscan": "off"}';

for ([ primary => $primary ], [ standby => $standby ]) {
    my ($name, $cluster) = @$_;
    cmp_ok($cluster->query(qq{SELECT figure(\$q\$$_\$q\$, 'Pages Copied in Part', '$STREAMED')}), '>', 0,
        "$name: pages are copied in part for $_") for @queries;
    scans_agree("$name, cache $_", $cluster, [ @queries, $WHOLE ], "SET pg_gpu.enable_cache = $_") for qw(off on);
    is($cluster->query('SELECT sum(fallbacks) FROM pg_stat_gpu'), 0, "$name: no scan fell back");
}

writers_were_sound($primary, $standby);

done_testing;
