# Joins and groups give stock's rows beside writers, vacuum and DDL: on a primary, on a standby during replay, and across
# its promotion. One writer stays open for long stretches.
use strict;
use warnings;
use Churn;
use Cluster;
use Test::More;

my ($primary, $standby) = start_churn(q{
    ALTER TABLE churned SET (fillfactor = 40);
    CREATE TABLE kinds WITH (vacuum_truncate = off) AS SELECT k, 'kind ' || k % 4 AS name FROM generate_series(0, 9) k},
    includes => ['whole'], 'pg_gpu.auto_fill' => 'on');

my @queries = (
    'SELECT k, count(*), sum(amount), max(note) FROM churned GROUP BY 1 ORDER BY 1',
    'SELECT name, count(DISTINCT id), avg(amount) FROM churned JOIN kinds USING (k) GROUP BY 1 ORDER BY 1',
    'SELECT a.k, count(b.id), sum(b.amount) FROM churned a LEFT JOIN churned b ON b.id = a.id + 1 GROUP BY 1 ORDER BY 1',
    'SELECT note, count(*) FROM churned a WHERE NOT EXISTS (SELECT FROM churned WHERE id = a.id * 2) GROUP BY 1 ORDER BY 1',
    'SELECT id, count(*) FROM churned GROUP BY 1 HAVING count(*) > 1 ORDER BY 1');

my @ddl = ('ALTER TABLE churned ADD extra int DEFAULT 7', 'ALTER TABLE churned DROP extra', 'VACUUM FULL churned',
    'ALTER TABLE churned ALTER k TYPE int8', 'CLUSTER churned USING churned_id_idx', 'ALTER TABLE churned ALTER k TYPE int4',
    q{BEGIN; TRUNCATE kinds; INSERT INTO kinds SELECT k, 'kind ' || (random() * 4)::int FROM generate_series(0, 9) k; COMMIT});

# The long writer has a row to itself.
$primary->query('INSERT INTO churned VALUES (-1, 0)');
my $long_writer = $primary->session;
my $LONG_WRITE = q{UPDATE churned SET k = (k + 1) % 10 WHERE id = -1; UPDATE kinds SET name = name || '.' WHERE k = 3};

sub replayed {
    my $end = $primary->query('SELECT pg_current_wal_flush_lsn()');
    $standby->poll("SELECT pg_last_wal_replay_lsn() >= '$end'");
    return;
}

# DDL needs the readers and the long writer to end, so each stretch has its own. A stretch calls `$midway`.
sub compare_stretch {
    my ($cluster, $rounds, $midway) = @_;
    $long_writer->query("BEGIN; $LONG_WRITE");
    my $compare = comparer($cluster, \@queries, '', 'whole_outcome');
    my @mismatches = map { $compare->() } 1 .. $rounds / 2;
    $midway->();
    return @mismatches, map { $compare->() } 1 .. $rounds / 2;
}

sub offload_ok {
    my ($name, $cluster, $least) = @_;
    my ($queries, $fallbacks, $resident) = split /\|/,
      $cluster->query('SELECT sum(queries), sum(query_fallbacks), sum(pages_resident) FROM pg_stat_gpu');
    note "$name: $queries queries, $resident pages resident";
    return ok($queries >= $least && $fallbacks == 0 && $resident > 10 * $least, "$name: they ran whole, on resident pages")
      || diag "$queries queries, $fallbacks fallbacks, $resident resident";
}

my $stretch = 2 * int($ROUNDS / @ddl / 2 + 1);
for ([ primary => $primary ], [ standby => $standby ]) {
    my ($name, $cluster) = @$_;
    my @mismatches;
    for my $statement (@ddl) {
        push @mismatches, compare_stretch($cluster, $stretch, sub { $long_writer->query(rand() < 0.7 ? 'COMMIT' : 'ROLLBACK') });
        wait_until($statement, sub { $primary->try_query($statement) eq '' });
        replayed();
    }
    is_deeply(\@mismatches, [], "$name: no query differs from stock's");
    offload_ok($name, $cluster, $stretch * @ddl);
}

# The readers keep their snapshots. The long writer is lost with the primary, and those that were prepared are finished.
my @mismatches = compare_stretch($standby, $ROUNDS + $ROUNDS % 2, sub {
    writers_were_sound($primary, $standby);
    $standby->query('SELECT pg_promote()');
    $standby->query(q{SELECT format('COMMIT PREPARED %L', gid) FROM pg_prepared_xacts \gexec} . "\n");
    move_writers($standby);
});
is_deeply(\@mismatches, [], 'nor does any across promotion');
offload_ok('promoted', $standby, $stretch * @ddl + $ROUNDS);
writers_were_sound($standby);

done_testing;
