# One scan of many partitions gives stock's rows beside writers, vacuum and the background worker.
use strict;
use warnings;
use Churn;
use Test::More;

my $partitions = join '', map {
    "CREATE TABLE churned_$_ PARTITION OF churned FOR VALUES WITH (MODULUS 20, REMAINDER $_)
     WITH (fillfactor = 20, vacuum_truncate = off);"
} 0 .. 19;
my ($primary, $standby) = start_churn(
    "ALTER TABLE churned RENAME TO model; CREATE TABLE churned (LIKE model) PARTITION BY HASH (id); $partitions",
    'pg_gpu.auto_fill' => 'on');

my @queries = ('SELECT * FROM churned WHERE k <> 3', 'SELECT id FROM churned WHERE amount > 1490',
    q{SELECT id, amount FROM churned WHERE note LIKE 'note 1%' AND k < 5});

for ([ primary => $primary ], [ standby => $standby ]) {
    my ($name, $cluster) = @$_;
    is($cluster->query(qq{SELECT figure(\$q\$$_\$q\$, 'Partitions', '{"pg_gpu.enabled": "on", "pg_gpu.force": "on"}')}), 20,
        "$name: one node for $_") for @queries;
    scans_agree($name, $cluster, \@queries, '');
    is($cluster->query("SELECT sum(pages_resident) > 10 * $ROUNDS AND sum(pages_streamed) > $ROUNDS AND sum(fallbacks) = 0
                        FROM pg_stat_gpu"), 't', "$name: scans mixed resident and streamed pages");
}

writers_were_sound($primary, $standby);

done_testing;
