# Random expressions and queries give stock's rows and errors, streamed and resident. test/differential has the parts.
#
#   DIFFERENTIAL_SEED      a number, or "random"
#   DIFFERENTIAL_SECONDS   how long to go on
#   DIFFERENTIAL_COUNT     instead, how many expressions to try; whole queries come on top
#   DIFFERENTIAL_JOBS      how many sessions work at once
#   DIFFERENTIAL_ROUND     plays just this round of the seed, as a failure's report names it
#   DIFFERENTIAL_ONLY      a pattern for the kinds of trial to run: filter, aggregate, top rows, join, whole query
use strict;
use warnings;
use FindBin;
use lib "$FindBin::Bin/../differential";
use Cluster;
use Databases;
use Rounds;
use Test::More;
use Time::HiRes 'time';
use Values;

# The least share of each kind of trial that a device must run, and of their rows that it must decide.
my %LEAST_OFFLOADED = (filter => 0.8, aggregate => 0.55, 'top rows' => 0.6, join => 0.45, 'whole query' => 0.6);
my $LEAST_DECIDED = 0.85;
my $LEAST_RESIDENT = 0.9;

sub setting { return length $ENV{"DIFFERENTIAL_$_[0]"} ? $ENV{"DIFFERENTIAL_$_[0]"} : $_[1] }

my $seed = setting('SEED', 1) eq 'random' ? int rand 2**31 : setting('SEED', 1);
my ($count, $single_round) = (setting('COUNT'), setting('ROUND'));
my $jobs = setting('JOBS', 2);
my $only = setting('ONLY', '.');

binmode Test::More->builder->$_, ':encoding(UTF-8)' for qw(output failure_output);
diag "seed $seed";

my $cluster = Cluster->new(max_connections => 4 * $jobs + 10, shared_buffers => '256MB', max_wal_size => '4GB',
    length $ENV{PG_GPU_DEVICES} ? ('pg_gpu.devices' => $ENV{PG_GPU_DEVICES}) : ());
$cluster->start;
$cluster->query('CREATE EXTENSION pg_gpu');
$cluster->wait_for_service;
Values::admit_version($cluster->query('SHOW server_version_num'));
my @databases = Databases::create($cluster);

my $start = time;
my $report = Rounds::play(
    cluster => $cluster, databases => \@databases, seed => $seed, jobs => $jobs, only => qr/$only/,
    first => $single_round // 0,
    goes_on => sub {
        defined $single_round ? $_[0] == $single_round
          : defined $count ? $_[0] * $Rounds::EXPRESSIONS < $count
          : time - $start < setting('SECONDS', 55);
    });
diag sprintf '%.0f seconds with %d jobs on %s, in the databases %s', time - $start, $jobs,
  $cluster->query(q{SELECT string_agg(name, ', ') FROM pg_stat_gpu}), join ', ', map { $_->{name} } @databases;

sub none_ok {
    my ($findings, $name) = @_;
    ok(!%$findings, $name) or diag map { "seed $seed, $findings->{$_}\n" } sort keys %$findings;
    return;
}

none_ok($report->{accidents}, 'every job finishes');
diag join "\n", $cluster->log_lines(qr/terminated by signal|Failed process/) if %{ $report->{accidents} };
none_ok($report->{invalid}, 'the random queries are valid SQL');
none_ok($report->{failures}, 'rows and errors are stock\'s');
is($cluster->query('SELECT sum(fallbacks + restarts) FROM pg_stat_gpu'), 0, 'no device fails');

for my $kind (grep { /$only/ } sort keys %LEAST_OFFLOADED) {
    my %tally =
      map { $_ => $report->{tallies}{$kind}{$_} // 0 } qw(trials offloaded raised mismatched resident rows rechecked);
    my $decided = $tally{rows} ? 1 - $tally{rechecked} / $tally{rows} : 0;
    diag sprintf '%s: %d ran, %d offloaded, %d raised, %d mismatched; %.1f%% of rows decided',
      $kind, @tally{qw(trials offloaded raised mismatched)}, 100 * $decided;
    next if defined $single_round;
    cmp_ok($tally{offloaded}, '>', $LEAST_OFFLOADED{$kind} * $tally{trials}, "$kind: enough are offloaded");
    cmp_ok($tally{resident}, '>', $LEAST_RESIDENT * $tally{offloaded}, "$kind: enough read resident columns");
    cmp_ok($decided, '>', $LEAST_DECIDED, "$kind: enough rows are decided");
}

done_testing;
