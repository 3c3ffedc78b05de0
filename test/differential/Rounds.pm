# Plays rounds in parallel jobs. A round is one random table and its trials; it depends on the seed and its own number
# alone, so it can be played again by itself. The jobs' tallies and shrunken failures are gathered into one report.
package Rounds;

use strict;
use warnings;
use AggregateTrial;
use Bench;
use Dataset;
use FilterTrial;
use JoinTrial;
use List::Util qw(first sum0);
use POSIX ();
use Random;
use Storable qw(fd_retrieve store_fd);
use TopRowsTrial;
use WholeQueryTrial;

my $BATCHES = 10;
my $BATCH_SIZE = 15;    # so many answers can be cached beside all the inputs
our $EXPRESSIONS = $BATCHES * $BATCH_SIZE;
my @QUERIES = ((('AggregateTrial') x 2, 'TopRowsTrial', 'JoinTrial') x 3);
my $WHOLE_QUERIES = 10;

my $MOST_SHRUNK = 25;    # failures in each job
my $MOST_SHRINKING_RUNS = 60;

sub _figure { return sum0 $_[0] =~ /\t *\Q$_[1]\E: ([\d.]+)/g }

sub _tally {
    my ($report, $result) = @_;
    my $trial = $result->{trial};
    my $tally = $report->{tallies}{ $trial->kind } //= {};
    $tally->{trials}++;
    $tally->{mismatched}++ if $result->{failure};
    my $first = $result->{probes}[0];
    my $stock = $first->{outcomes}{stock}{result};
    $report->{invalid}{ $trial->form } = "$stock: $first->{sql}" if $stock =~ /^ERROR 42/;
    $tally->{raised}++ if $stock =~ /^ERROR/;

    my $probe = first { $_->{tallied} } @{ $result->{probes} } or return;
    my $plan = $probe->{outcomes}{resident}{plan} // return;
    return unless $trial->uses_device($plan);
    $tally->{offloaded}++;
    $tally->{resident}++ if _figure($plan, 'Pages Streamed') == 0;
    $tally->{rows} += $result->{rows};
    $tally->{rechecked} += _figure($plan, 'Rows Rechecked');
    return;
}

# Runs a failed trial alone, and then ever smaller ones for as long as one of them fails too.
sub _shrink {
    my ($bench, $failed) = @_;
    my $probe = $failed->{failure}[0];
    my @smallest = ($failed->{trial}, "  $probe->{sql}\n  differs $failed->{failure}[1], but not when it runs alone");
    my @candidates = $failed->{trial};
    for (1 .. $MOST_SHRINKING_RUNS) {
        my ($result) = $bench->run(shift @candidates // last);
        next unless $result->{failure};
        @smallest = ($result->{trial}, $bench->describe($result));
        @candidates = $result->{trial}->simplifications;
    }
    return @smallest;
}

sub _play_round {
    my ($options, $report, $bench_in, $round) = @_;
    srand(($options->{seed} * 1000003 + $round) % 2**32);
    my $database = pick(@{ $options->{databases} });
    my $dataset = Dataset->new($database);
    my @batches = ((map { [ map { FilterTrial->new($dataset) } 1 .. $BATCH_SIZE ] } 1 .. $BATCHES),
        [ map { $_->new($dataset) } @QUERIES ], [ map { WholeQueryTrial->new($dataset) } 1 .. $WHOLE_QUERIES ]);
    my $place = "round $round, database $database->{name}, collation $dataset->{collation}, zone $dataset->{zone}";
    $report->{place} = $place;

    my $bench = $bench_in->($database);
    $bench->use_dataset($dataset);
    for my $batch (@batches) {
        my @trials = grep { $_->kind =~ $options->{only} } @$batch or next;
        for my $result ($bench->run(@trials)) {
            _tally($report, { %$result, rows => $dataset->{rows} });
            next if !$result->{failure} || $report->{shrunk}++ >= $MOST_SHRUNK;
            my ($trial, $description) = _shrink($bench, $result);
            $report->{failures}{ $trial->kind . ' ' . $trial->form } //= "$place:\n$description";
        }
    }
    return;
}

sub _run_job {
    my ($options, $job) = @_;
    my (%report, %benches);
    my $bench_in = sub { $benches{ $_[0]{name} } //= Bench->new($options->{cluster}, $_[0], "job_$job") };
    eval {
        for (my $round = $options->{first} + $job; $options->{goes_on}->($round); $round += $options->{jobs}) {
            _play_round($options, \%report, $bench_in, $round);
        }
        1;
    } or $report{accidents}{$job} = "$report{place}: $@";
    return \%report;
}

sub _start_job {
    my ($options, $job) = @_;
    my $child = open(my $output, '-|') // die "fork: $!";
    return $output if $child;
    # The job leaves without exit(), which would stop the cluster.
    local @SIG{qw(INT TERM)} = ('DEFAULT') x 2;
    my $is_sent = eval { store_fd(_run_job($options, $job), \*STDOUT) && close STDOUT };
    POSIX::_exit($is_sent ? 0 : 1);
}

# Takes the cluster, its databases, the seed, the number of jobs, the first round, a function that says whether to
# play a given round, and a pattern for the kinds of trial to run.
sub play {
    my (%options) = @_;
    my %total = map { $_ => {} } qw(tallies failures invalid accidents);
    for my $output (map { _start_job(\%options, $_) } 0 .. $options{jobs} - 1) {
        my $report = fd_retrieve($output);
        close $output;
        $total{$_} = { %{ $report->{$_} // {} }, %{ $total{$_} } } for qw(failures invalid accidents);
        while (my ($kind, $tally) = each %{ $report->{tallies} }) {
            $total{tallies}{$kind}{$_} += $tally->{$_} for keys %$tally;
        }
    }
    return \%total;
}

1;
