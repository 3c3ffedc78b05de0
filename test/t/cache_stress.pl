# Resident scans give stock's rows beside writers and vacuum. With either of the cache's two rules switched off they do not.
use strict;
use warnings;
use Churn;
use Cluster;
use Test::More;

my ($primary, $standby) = start_churn('ALTER TABLE churned SET (fillfactor = 40)');

my @queries = (
    'SELECT * FROM churned WHERE k <> 3',
    'SELECT id, k FROM churned WHERE id > 0',
    'SELECT ctid, note FROM churned WHERE k < 3',
    'SELECT count(*), sum(amount) FROM churned WHERE amount > 100',
    q{SELECT id, amount FROM churned WHERE note LIKE 'note 1%' AND id BETWEEN 1000 AND 4000});

for ([ primary => $primary ], [ standby => $standby ]) {
    my ($name, $cluster) = @$_;
    scans_agree($name, $cluster, \@queries, 'SET pg_gpu.debug_cache_rules = both');
    my ($resident, $streamed, $fallbacks) = split /\|/,
      $cluster->query('SELECT sum(pages_resident), sum(pages_streamed), sum(fallbacks) FROM pg_stat_gpu');
    note "$name: $resident pages resident, $streamed streamed";
    ok($resident > 10 * $ROUNDS && $streamed > $ROUNDS && $fallbacks == 0, "$name: scans mixed resident and streamed pages")
      or diag "$resident resident, $streamed streamed, $fallbacks fallbacks";
}

for my $rules (qw(no_horizon no_follower)) {
    my $compare = comparer($primary, \@queries, "SET pg_gpu.debug_cache_rules = $rules");
    ok(wait_until("a scan differs with $rules", sub { ($compare->())[0] }), "with $rules, the test finds a wrong scan");
}

writers_were_sound($primary, $standby);

done_testing;
