# Backends that end their scans badly while the device has their chunks, and cursors that sit idle.
use strict;
use warnings;
use Cluster;
use Faults;
use Test::More;

my ($cluster, $workload) = faulty_cluster(1, 'pg_gpu.device_timeout' => '5min', max_worker_processes => 12);
$cluster->query(q{
    CREATE TABLE wide WITH (fillfactor = 10) AS SELECT id, id % 10 AS k FROM generate_series(1, 4400) id;
    CREATE FUNCTION trip(id int) RETURNS int PARALLEL SAFE COST 1000000 LANGUAGE plpgsql
    AS $$ BEGIN IF id > 1000 THEN RAISE 'tripped'; END IF; RETURN id; END $$});

my $SCAN = 'SELECT id FROM wide WHERE k = 3';
my $FORCE = q{SET pg_gpu.force = on; SET pg_gpu.chunk_size = '64kB'};
my $PARALLEL = 'SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
                SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off';
my $stock = $cluster->query("SET pg_gpu.enabled = off; $SCAN");
my $session = $cluster->session;

sub in_subtransaction {
    return "DO \$\$ BEGIN PERFORM FROM ($_[0] OFFSET 0) s WHERE id > 0;
            EXCEPTION WHEN query_canceled OR raise_exception THEN RAISE NOTICE 'caught'; END \$\$";
}

# The card finishes nothing until the signal has taken effect, so the chunks are abandoned while they run.
sub interrupt {
    my ($victim, $sql, $signal, $whom) = @_;
    my $pid = $victim->query('SELECT pg_backend_pid()');
    set_fault($cluster, 'cuEventQuery', 'NOT_READY');
    $victim->start($sql);
    kill $signal, wait_until('it waits for a chunk', sub {
        $cluster->query("SELECT min(pid) FROM pg_stat_activity WHERE $whom = $pid AND wait_event_type = 'Extension'");
    });
    my $output = $victim->result;
    end_fault($cluster);
    return $output;
}

sub leaves_nothing {
    my ($name, $setup, $fault) = @_;
    $workload->survives($name, sub {
        $session->query("RESET ALL; $FORCE; $setup");
        $fault->();
        is(join(',', sort split /\n/, $session->query($SCAN)), join(',', sort split /\n/, $stock), 'the next scan is right');
        $cluster->query(q{SELECT gpu_cache_drop('wide')});
    });
    is($cluster->pinned_pages('wide'), 0, 'no page stays pinned');
    return;
}

for my $source ([ streaming => 'SET pg_gpu.enable_cache = off' ], [ filling => '' ], [ resident => q{SELECT gpu_cache_load('wide')} ]) {
    my ($how, $setup) = @$source;
    leaves_nothing("cancelled while $how", $setup, sub { like(interrupt($session, $SCAN, 'INT', 'pid'), qr/57014/, 'it is cancelled') });
    leaves_nothing("cancelled in a subtransaction while $how", $setup, sub {
        like(interrupt($session, in_subtransaction($SCAN), 'INT', 'pid'), qr/caught/, 'it is caught');
    });
    leaves_nothing("terminated while $how", $setup, sub {
        my $victim = $cluster->session;
        $victim->query("$FORCE; $setup");
        like(interrupt($victim, $SCAN, 'TERM', 'pid'), qr/57P01/, 'it is terminated');
    });
    leaves_nothing("an error while $how", $setup, sub {
        like($session->query('SELECT trip(id) FROM wide WHERE k = 3'), qr/tripped/, 'it raises');
        like($session->query(in_subtransaction('SELECT trip(id) AS id FROM wide WHERE k = 3')), qr/caught/, 'also in a subtransaction');
    });
    leaves_nothing("parallel workers that fail while $how", "$setup; $PARALLEL", sub {
        # The costly function also makes sure of a parallel plan.
        like($session->query("$SCAN AND trip(id) > 0"), qr/tripped.*parallel worker/s, 'one raises');
        like(interrupt($session, "$SCAN AND trip(k) > 0", 'TERM', 'leader_pid'), qr/57P01.*parallel worker/s, 'one is terminated');
    });
}

$workload->survives('an idle cursor', sub {
    my @cursors = map { $cluster->session } 1 .. 2;
    $cluster->query('DELETE FROM wide WHERE k = 7');
    $cursors[0]->query('SET pg_gpu.enable_cache = off');
    $cursors[1]->query(q{SELECT gpu_cache_load('wide')});
    my @first = map { $_->query("$FORCE; BEGIN; DECLARE c CURSOR FOR $SCAN; FETCH 100 FROM c") } @cursors;
    cmp_ok($cluster->pinned_pages('wide'), '<=', 1, 'it pins no more than a sequential scan would');
    my $vacuum = $cluster->try_query(q{SET statement_timeout = '60s'; VACUUM (FREEZE, TRUNCATE off) wide;
                                       SELECT gpu_cache_drop('wide')});
    is($vacuum, '', 'it blocks neither a VACUUM that must lock every page, nor an eviction');
    is($cluster->query("$FORCE; $SCAN"), $stock, 'nor another scan');
    is("$first[$_]\n" . $cursors[$_]->query('FETCH ALL FROM c; COMMIT'), $stock, 'and it goes on afterwards') for 0, 1;
    $cluster->query(q{SELECT gpu_cache_drop('wide')});
});
is($cluster->query('SELECT max(restarts) FROM pg_stat_gpu'), 0, 'the service never restarted');

done_testing;
