# Resident scans give stock's rows inside one snapshot while pgbench writes and vacuums, on a primary and its standby.
# With either of the cache's two rules switched off they do not. PG_GPU_STRESS_SEED and PG_GPU_STRESS_ROUNDS vary it.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;
use POSIX 'WNOHANG';

my $seed = $ENV{PG_GPU_STRESS_SEED} // 1;
my $rounds = $ENV{PG_GPU_STRESS_ROUNDS} // 250;
srand $seed;

my $primary = cache_cluster(max_prepared_transactions => 4, deadlock_timeout => '20ms', hot_standby_feedback => 'on',
    max_standby_streaming_delay => -1);
# Replaying a truncation would wait for the readers, which this one process drives.
$primary->query(q{
    CREATE TABLE churned (id int, k int, note text, amount numeric) WITH (fillfactor = 40, vacuum_truncate = off);
    INSERT INTO churned SELECT id, id % 10, 'note ' || id % 20, id * 0.25 FROM generate_series(1, 6000) id;
    CREATE INDEX ON churned (id)});
my $standby = $primary->new_standby;
$standby->start;
$standby->wait_for_service;

my $UPDATE = "UPDATE churned SET k = (k + 1) % 10, amount = amount + 0.5 WHERE id = :id";
my $PAUSE = "\n\\sleep :pause ms\n";
my @writes = (
    [ 8, $UPDATE ],
    [ 3, "UPDATE churned SET id = :other, note = repeat('n', :other % 200) WHERE id = :id" ],
    [ 3, 'DELETE FROM churned WHERE id = :id' ],
    [ 3, "INSERT INTO churned VALUES (:id, :other % 10, NULL, :other)" ],
    [ 3, "BEGIN; SET LOCAL synchronous_commit = off; $UPDATE; COMMIT" ],
    [ 3, "BEGIN; $UPDATE;${PAUSE}DELETE FROM churned WHERE id = :other; COMMIT" ],
    [ 2, "BEGIN; $UPDATE; INSERT INTO churned VALUES (:other, 1);${PAUSE}ROLLBACK" ],
    [ 2, "BEGIN; SAVEPOINT s; DELETE FROM churned WHERE id = :other; ROLLBACK TO s; $UPDATE; COMMIT" ],
    [ 2, "BEGIN; SELECT FROM churned WHERE id BETWEEN :id AND :id + 500 FOR KEY SHARE;$PAUSE$UPDATE; COMMIT" ],
    [ 2, "BEGIN; $UPDATE; PREPARE TRANSACTION 'p:client_id';${PAUSE}COMMIT PREPARED 'p:client_id'" ],
    [ 1, "VACUUM (SKIP_LOCKED) churned" ],
    [ 1, "VACUUM (SKIP_LOCKED, FREEZE) churned" ]);

my @scripts;
for my $write (@writes) {
    my $path = "$primary->{folder}/write" . @scripts . '.sql';
    open my $file, '>', $path or die $!;
    # A statement to a line, as pgbench wants them.
    print $file "\\set id random(1, 6000)\n\\set other random(1, 6000)\n\\set pause random(0, 15)\n",
      "$write->[1];\n" =~ s/; /;\n/gr;
    close $file or die $!;
    push @scripts, "--file=$path\@$write->[0]";
}

my $pgbench_log = "$primary->{folder}/pgbench.log";
my $pgbench = fork // die "fork: $!";
if (!$pgbench) {
    open STDOUT, '>', $pgbench_log;
    open STDERR, '>&', \*STDOUT;
    exec qw(pgbench --no-vacuum --client=4 --rate=250 --time=3600), "--random-seed=$seed", @scripts,
      '-h', $primary->{folder}, qw(-p 5432 -U postgres postgres)
      or POSIX::_exit(127);
}

END {
    local $?;
    if ($pgbench) { kill 'TERM', $pgbench; waitpid $pgbench, 0 }
}

my @queries = (
    'SELECT * FROM churned WHERE k <> 3',
    'SELECT id, k FROM churned WHERE id > 0',
    'SELECT ctid, note FROM churned WHERE k < 3',
    'SELECT count(*), sum(amount) FROM churned WHERE amount > 100',
    q{SELECT id, amount FROM churned WHERE note LIKE 'note 1%' AND id BETWEEN 1000 AND 4000});

sub pick { return $_[ rand @_ ] }

# Returns a function that makes one comparison, and returns what differed. Its readers have snapshots of different
# ages: the first takes a new one each time, and the last seldom.
sub comparer {
    my ($cluster, $rules) = @_;
    my @readers = map { { session => $cluster->session, renewal => $_ } } 1, 1, 0.4, 0.1;
    $_->{session}->query("SET pg_gpu.debug_cache_rules = $rules; SET enable_indexscan = off; SET enable_bitmapscan = off;
                          BEGIN ISOLATION LEVEL REPEATABLE READ") for @readers;
    return sub {
        my ($reader, $query) = (pick(@readers), pick(@queries));
        my $settings = sprintf '{"pg_gpu.enabled": "on", "pg_gpu.force": "on", "pg_gpu.chunk_size": "%s"}',
          pick(qw(128kB 8MB));
        my $before = rand() < $reader->{renewal} ? 'COMMIT AND CHAIN;' : '';
        $before .= q{DO $$ BEGIN PERFORM gpu_cache_drop('churned'); END $$;} if rand() < 0.02;
        my $output = $reader->{session}->query(
            "$before SELECT outcome(\$q\$$query\$q\$, '$settings'); SELECT stock_outcome(\$q\$$query\$q\$)");
        die "$query: $output" unless $output =~ /\A(\d+ rows #\w+)\n(\d+ rows #\w+)\z/;
        return $1 eq $2 ? () : "$query: $1 instead of $2";
    };
}

my $WRITES = 'SELECT pg_snapshot_xmax(pg_current_snapshot())';
for ([ primary => $primary ], [ standby => $standby ]) {
    my ($name, $cluster) = @$_;
    my $compare = comparer($cluster, 'both');
    my $first_write = $cluster->query($WRITES);
    my @mismatches = map { $compare->() } 1 .. $rounds;
    wait_until('there were as many writes', sub {
        push @mismatches, $compare->();
        return $cluster->query($WRITES) > $first_write + $rounds;
    });
    is_deeply(\@mismatches, [], "$name: no scan differs from stock's, with seed $seed");
    my ($resident, $streamed, $fallbacks) = split /\|/,
      $cluster->query('SELECT sum(pages_resident), sum(pages_streamed), sum(fallbacks) FROM pg_stat_gpu');
    note "$name: $resident pages resident, $streamed streamed";
    ok($resident > 10 * $rounds && $streamed > $rounds && $fallbacks == 0, "$name: scans mixed resident and streamed pages")
      or diag "$resident resident, $streamed streamed, $fallbacks fallbacks";
}

for my $rules (qw(no_horizon no_follower)) {
    my $compare = comparer($primary, $rules);
    ok(wait_until("a scan differs with $rules", sub { ($compare->())[0] }), "with $rules, the test finds a wrong scan");
}

my $has_ended = waitpid($pgbench, WNOHANG) != 0;
undef $pgbench if $has_ended;
my $complaints = read_file($pgbench_log);
ok(!$has_ended && $complaints !~ /error|abort/i, 'every writer ran throughout') or diag $complaints;
is_deeply([ map { $_->log_lines(qr/lost its place|WARNING:.*(?:leak|not closed)/) } $primary, $standby ], [],
    'the followers kept their places, and nothing leaked');

done_testing;
