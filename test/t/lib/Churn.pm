# Compares scans with stock inside one snapshot while pgbench writes and vacuums the table churned, on a primary and its
# standby. PG_GPU_STRESS_SEED and PG_GPU_STRESS_ROUNDS vary it.
package Churn;

use strict;
use warnings;
use Cache;
use Cluster;
use Exporter 'import';
use POSIX 'WNOHANG';
use Test::More;

our @EXPORT = qw($ROUNDS comparer move_writers scans_agree start_churn writers_were_sound);

our $ROUNDS = $ENV{PG_GPU_STRESS_ROUNDS} // 250;
my $SEED = $ENV{PG_GPU_STRESS_SEED} // 1;

my $UPDATE = "UPDATE churned SET k = (k + 1) % 10, amount = amount + 0.5 WHERE id = :id";
my $PAUSE = "\n\\sleep :pause ms\n";
my @WRITES = (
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

my $pgbench;

sub stop_writers {
    local $?;
    if ($pgbench) { kill 'TERM', $pgbench; waitpid $pgbench, 0 }
    return undef $pgbench;
}

END { stop_writers() }

sub start_writers {
    my ($primary) = @_;
    my @scripts;
    for my $write (@WRITES) {
        my $path = "$primary->{folder}/write" . @scripts . '.sql';
        open my $file, '>', $path or die $!;
        # A statement to a line, as pgbench wants them.
        print $file "\\set id random(1, 6000)\n\\set other random(1, 6000)\n\\set pause random(0, 15)\n",
          "$write->[1];\n" =~ s/; /;\n/gr;
        close $file or die $!;
        push @scripts, "--file=$path\@$write->[0]";
    }
    $pgbench = fork // die "fork: $!";
    return if $pgbench;
    open STDOUT, '>', "$primary->{folder}/pgbench.log";
    open STDERR, '>&', \*STDOUT;
    exec qw(pgbench --no-vacuum --client=4 --rate=250 --time=3600), "--random-seed=$SEED", @scripts,
      '-h', $primary->{folder}, qw(-p 5432 -U postgres postgres)
      or POSIX::_exit(127);
}

sub move_writers {
    stop_writers();
    return start_writers(@_);
}

# Returns the primary and the standby. The SQL shapes the table while it is empty.
sub start_churn {
    my ($shape, %settings) = @_;
    srand $SEED;
    my $primary = cache_cluster(max_prepared_transactions => 4, deadlock_timeout => '20ms', hot_standby_feedback => 'on',
        max_standby_streaming_delay => -1, %settings);
    # Replaying a truncation would wait for the readers, which this one process drives.
    $primary->query(qq{
        CREATE TABLE churned (id int, k int, note text, amount numeric) WITH (vacuum_truncate = off);
        $shape;
        INSERT INTO churned SELECT id, id % 10, 'note ' || id % 20, id * 0.25 FROM generate_series(1, 6000) id;
        CREATE INDEX ON churned (id);
        ANALYZE churned});
    my $standby = $primary->new_standby;
    $standby->start;
    $standby->wait_for_service;
    start_writers($primary);
    return ($primary, $standby);
}

sub writers_were_sound {
    my ($primary, @standbys) = @_;
    my $has_ended = waitpid($pgbench, WNOHANG) != 0;
    undef $pgbench if $has_ended;
    my $complaints = read_file("$primary->{folder}/pgbench.log");
    ok(!$has_ended && $complaints !~ /error|abort/i, 'every writer ran throughout') or diag $complaints;
    is_deeply([ map { $_->log_lines(qr/lost its place|WARNING:.*(?:leak|not closed)/) } $primary, @standbys ], [],
        'the followers kept their places, and nothing leaked');
    return;
}

sub pick { return $_[ rand @_ ] }

# Returns a function that compares one of the queries, and returns what differed. Its readers first run the set-up, and
# have snapshots of different ages: the first takes a new one each time, and the last seldom. `$outcome` names
# the SQL helper that digests a query's rows.
sub comparer {
    my ($cluster, $queries, $set_up, $outcome) = @_;
    $outcome //= 'outcome';
    my @readers = map { { session => $cluster->session, renewal => $_ } } 1, 1, 0.4, 0.1;
    $_->{session}->query("$set_up; SET enable_indexscan = off; SET enable_bitmapscan = off;
                          BEGIN ISOLATION LEVEL REPEATABLE READ") for @readers;
    return sub {
        my ($reader, $query) = (pick(@readers), pick(@$queries));
        my $settings = sprintf '{"pg_gpu.enabled": "on", "pg_gpu.force": "on", "pg_gpu.chunk_size": "%s"}',
          pick(qw(128kB 8MB));
        my $before = rand() < $reader->{renewal} ? 'COMMIT AND CHAIN;' : '';
        $before .= q{DO $$ BEGIN PERFORM gpu_cache_drop('churned'); END $$;} if rand() < 0.02;
        my $output = $reader->{session}->query(
            $before . join ';', map { "SELECT $outcome(\$q\$$query\$q\$, '$_')" } $settings, '{"pg_gpu.enabled": "off"}');
        die "$query: $output" unless $output =~ /\A(\d+ rows #\w+)\n(\d+ rows #\w+)\z/;
        return $1 eq $2 ? () : "$query: $1 instead of $2";
    };
}

# Compares for $ROUNDS rounds, and then until there have been as many writes.
sub scans_agree {
    my ($name, $cluster, $queries, $set_up) = @_;
    my $next_write = 'SELECT pg_snapshot_xmax(pg_current_snapshot())';
    my $compare = comparer($cluster, $queries, $set_up);
    my $first_write = $cluster->query($next_write);
    my @mismatches = map { $compare->() } 1 .. $ROUNDS;
    wait_until('there were as many writes', sub {
        push @mismatches, $compare->();
        return $cluster->query($next_write) > $first_write + $ROUNDS;
    });
    return is_deeply(\@mismatches, [], "$name: no scan differs from stock's, with seed $SEED");
}

1;
