# 200 clients mix resident, streamed and cancelled scans with writers, on a queue that has no room for them all.
# LOAD_SECONDS says for how long (30).
use strict;
use warnings;
use Cluster;
use List::Util qw(max sum0);
use Test::More;
use Time::HiRes qw(sleep time);

my $CLIENTS = 200;
my $ROWS = 50000;
my $seconds = $ENV{LOAD_SECONDS} // 30;
my $cluster = Cluster->new(max_connections => $CLIENTS + 20, shared_buffers => '512MB', autovacuum => 'on',
    autovacuum_naptime => '2s', jit => 'off', 'pg_gpu.queue_size' => '32MB', 'pg_gpu.cache_size' => '32MB',
    'pg_gpu.device_timeout' => '1min', log_min_error_statement => 'panic');
$cluster->start;
$cluster->query(<<"SQL");
CREATE EXTENSION pg_gpu;
CREATE TABLE accounts (id int PRIMARY KEY, checking int, savings int, note text) WITH (fillfactor = 80);
INSERT INTO accounts SELECT id, 500, 500, md5(id::text) FROM generate_series(1, $ROWS) id;
CREATE TABLE archive AS TABLE accounts;
VACUUM ANALYZE;
SQL
$cluster->query(<<'SQL');
CREATE PROCEDURE compare(query text) LANGUAGE plpgsql AS $$
DECLARE
    ours text;
    stock text;
BEGIN
    SET LOCAL pg_gpu.force = on;
    EXECUTE query INTO ours;
    SET LOCAL pg_gpu.enabled = off;
    EXECUTE query INTO stock;
    IF ours IS DISTINCT FROM stock THEN RAISE 'wrong rows: % instead of %', ours, stock; END IF;
END $$;
-- The first row cancels the scan, which has more chunks in flight.
CREATE PROCEDURE be_cancelled() LANGUAGE plpgsql AS $$
BEGIN
    SET LOCAL pg_gpu.force = on;
    PERFORM pg_cancel_backend(pg_backend_pid()) FROM accounts WHERE id % 20000 = 19999;
    RAISE 'it was not cancelled';
EXCEPTION WHEN query_canceled THEN NULL;
END $$
SQL
my $service = $cluster->wait_for_service;

my $SNAPSHOT = 'BEGIN ISOLATION LEVEL REPEATABLE READ;';
my $STREAM = q{SET LOCAL pg_gpu.enable_cache = off; SET LOCAL pg_gpu.chunk_size = '256kB';};
my $TOTALS = q{CALL compare('SELECT (count(*), sum(checking))::text FROM accounts WHERE savings <= 500');};
my %scripts = (
    resident => "$SNAPSHOT CALL compare('SELECT md5(string_agg(note, '''')) FROM archive WHERE id % 500 = :client_id'); END;",
    changing => "$SNAPSHOT $TOTALS END;",
    streamed => "$SNAPSHOT $STREAM $TOTALS END;",
    cancelled => "BEGIN; $STREAM CALL be_cancelled(); END;",
    writer => "\\set id random(1, $ROWS)\n\\set sum random(-9, 9)\n"
      . 'UPDATE accounts SET checking = checking + :sum, savings = savings - :sum WHERE id = :id;');
for my $name (keys %scripts) {
    open my $file, '>', "$cluster->{folder}/$name.sql" or die $!;
    print $file "$scripts{$name}\n";
    close $file or die $!;
}

sub private_megabytes { return sum0(map { read_file("/proc/$_/status") =~ /^RssAnon:\s+(\d+)/m ? $1 / 1024 : 0 } @_) }

# The most memory of the service and of the average client, over a sixth of the run.
sub peak_memory {
    my @clients = split /\n/, $cluster->query(q{SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench'});
    my @peaks = (0, 0);
    for (my $end = time + $seconds / 6; time < $end; sleep 0.5) {
        @peaks = (max($peaks[0], private_megabytes($service)), max($peaks[1], private_megabytes(@clients) / $CLIENTS));
    }
    return @peaks;
}

my $command = join ' ', 'pgbench -n -U postgres -j 2', "-h $cluster->{folder} -c $CLIENTS -T $seconds",
  "--log --log-prefix=$cluster->{folder}/latency", (map { "-f $cluster->{folder}/$_.sql" } sort keys %scripts), 'postgres 2>&1';
open my $pgbench, '-|', $command or die $!;
$cluster->poll(qq{SELECT count(*) = $CLIENTS FROM pg_stat_activity WHERE application_name = 'pgbench'});
my $start = time;
sleep $seconds / 4;
my @early = peak_memory();
sleep max(0, $start + 0.75 * $seconds - time);
my @late = peak_memory();
my $report = do { local $/; <$pgbench> };
ok(close($pgbench) && $report !~ /error|abort/i, 'no client gets an error or a wrong row') or diag $report;
is_deeply([ $cluster->log_lines(qr/ERROR:|WARNING:|FATAL:|deadlock/) ], [], 'the log has no complaint');

my (%done, $slowest);
for (map { split /\n/, read_file($_) } glob "$cluster->{folder}/latency*") {
    my ($client, undef, $microseconds) = split;
    ++$done{$client};
    $slowest = max($slowest // 0, $microseconds / 1e6);
}
my $mean = sum0(values %done) / $CLIENTS;
is(scalar(grep { $_ >= int($mean / 10) } values %done), $CLIENTS, 'no client starves');
cmp_ok($late[0], '<', $early[0] * 1.25 + 16, "the service's memory is flat");
cmp_ok($late[1], '<', $early[1] * 1.25 + 1, "the backends' memory is flat");
is($cluster->query('SELECT sum(pages_resident) > 0, sum(pages_streamed) > 0, max(restarts) FROM pg_stat_gpu'), 't|t|0',
    'devices did the work, with no restart');
note sprintf '%d transactions, the slowest %.1f s; MB of the service %.0f then %.0f, of a client %.1f then %.1f; scans, fallbacks: %s',
  $mean * $CLIENTS, $slowest, $early[0], $late[0], $early[1], $late[1], $cluster->query('SELECT sum(scans), sum(fallbacks) FROM pg_stat_gpu');
$cluster->poll('SELECT sum(queue_depth + queue_bytes) = 0 FROM pg_stat_gpu');
is($cluster->pinned_pages('accounts'), 0, 'nothing stays in the queue or pinned');

# The long scans need minutes, and are cancelled once the short ones have finished.
$cluster->query(q{CREATE TABLE long AS SELECT repeat(note, 20) AS body FROM archive, generate_series(1, 2);
                  SELECT gpu_cache_load('archive')});
my @long = map { $cluster->session } 1 .. 4;
my @pids = map { $_->query(q{SET pg_gpu.force = on; SET pg_gpu.enable_cache = off; SELECT pg_backend_pid()}) } @long;
$_->start(q{SELECT count(*) FROM generate_series(1, 100000) n,
            LATERAL (SELECT FROM long WHERE upper(body) LIKE '%X' || n || '%' OFFSET 0) scans}) for @long;
$cluster->poll('SELECT sum(queue_depth) > 0 FROM pg_stat_gpu');
my @short = map { $cluster->analyzed('SELECT * FROM archive WHERE id % 1000 = 1', 'SET pg_gpu.force = on') } 1 .. 9;
is(scalar(grep { $_->{'Pages Resident'} > 0 && $_->{Fallbacks} == 0 } @short), 9, 'short scans reach the device beside long ones');
cmp_ok((sort { $a <=> $b } map { $_->{'Queue Time'} } @short)[4], '<', 250, 'and do not wait for them');
kill 'INT', @pids;
like($_->result, qr/57014/, 'which were still running') for @long;

done_testing;
