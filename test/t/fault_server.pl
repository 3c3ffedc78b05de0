# The server stops, crashes or is killed beside running queries. The service never outlives it or keeps it from starting,
# and its own death restarts nothing, even if the postmaster adopts orphans.
use strict;
use warnings;
use Cluster;
use Test::More;
use Workload;

my $cluster = Cluster->new(jit => 'off');
$cluster->start;
my $workload = Workload->new($cluster);

sub starts { return scalar $cluster->log_lines(qr/ready to accept connections/) }

# Ends the server, under load, by the first function, and brings it back by the second.
sub comes_back {
    my ($name, $end, $begin) = @_;
    my $service = $cluster->wait_for_service;
    $workload->start;
    $workload->wait_for_offload;
    $end->($service);
    ok(wait_until('the service is gone', sub { is_gone($service) }), "$name ends the service");
    is_deeply([ $cluster->log_lines(qr/ERROR:  wrong rows/) ], [], 'with no wrong row');
    $workload->dismiss;
    $begin->();
    $workload->survives("after $name", sub { });
    return;
}

sub kill_postmaster {
    my $postmaster = $cluster->postmaster_pid;
    kill 'KILL', $postmaster;
    wait_until('the postmaster is gone', sub { is_gone($postmaster) });
    return;
}

for my $way ([ '', sub { $cluster->start } ], [ ' of a reaper', sub { $cluster->start_as_reaper } ]) {
    my ($whose, $start) = @$way;
    $cluster->stop;
    $workload->dismiss;
    $start->();

    for my $signal (qw(KILL ABRT)) {
        $workload->survives("SIG$signal for the service$whose", sub {
            my $service = $cluster->wait_for_service;
            kill $signal, $service;
            $cluster->wait_for_service($service);
        });
    }
    for my $title ('pg_gpu supervisor', 'pg_gpu follower') {
        $workload->survives("SIGTERM for the $title$whose", sub {
            my $worker = $cluster->worker_pid($title);
            kill 'TERM', $worker;
            $cluster->worker_pid($title, $worker);
        });
    }
    is(starts(), 1, "the server$whose did not restart");

    comes_back("a smart shutdown$whose", sub { $workload->stop; $workload->dismiss; $cluster->stop('smart') }, $start);
    for my $mode (qw(fast immediate)) {
        comes_back("a $mode shutdown$whose", sub { kill 'STOP', $_[0]; $cluster->stop($mode) }, $start);
    }

    # PostgreSQL restarts for any of its own processes that is killed.
    for my $title ('pg_gpu supervisor', 'pg_gpu follower', 'CALL') {
        my $starts = starts();
        comes_back("a killed $title$whose", sub { kill 'KILL', $cluster->worker_pid($title) },
            sub { wait_until('the server has recovered', sub { starts() > $starts }) });
        is(starts(), $starts + 1, 'the server restarted once');
    }

    my ($starts, $orphan) = (starts(), $cluster->wait_for_service);
    comes_back("a killed supervisor$whose, whose service is stopped",
        sub { kill 'STOP', $_[0]; kill 'KILL', $cluster->worker_pid('pg_gpu supervisor') },
        sub { wait_until('the server has recovered', sub { starts() > $starts }) });
    # A card's context takes so long to end that the orphan would bring the recovered server down again.
    is_deeply([ $cluster->log_lines(qr/\(PID $orphan\) was terminated/) ], [], 'the orphan did not die of a signal');

    # A new server cannot start until the backends of the old one have noticed.
    comes_back("a killed postmaster$whose", \&kill_postmaster, sub {
        wait_until('the old processes are gone', sub {
            !grep { (readlink("$_/cwd") // '') eq $cluster->{data} } glob '/proc/[0-9]*';
        });
        unlink "$cluster->{data}/postmaster.pid", "$cluster->{folder}/.s.PGSQL.5432.lock";    # its zombie may linger
        $start->();
    });
}

done_testing;
