# Compares the results of one of PostgreSQL's suites with what it expects, apart from plans and differences.txt.
#
#   compare.pl SCHEDULE RESULTS
#
# For each test it prints "same:", "known:" with the reasons, or "different:" with the lines that no reason covers.
use strict;
use warnings;
use File::Basename 'dirname';
use File::Temp;
use List::Util qw(any first uniq);

my ($schedule, $results) = @ARGV;

sub lines_of {
    open my $file, '<', $_[0] or return ();
    return <$file>;
}

sub read_excuses {
    my @excuses;
    for (grep { !/^\s*(?:#|$)/ } lines_of(dirname(__FILE__) . '/differences.txt')) {
        if (/^(\S.*)/) {
            push @excuses, { reason => $1, rules => [] };
        } elsif (/^\s+(\S+)\s+(order|line|statement)\s*(.*)/) {
            push @{ $excuses[-1]{rules} }, { tests => qr/^(?:$1)$/, kind => $2, pattern => $3, reason => $excuses[-1]{reason} };
        } else {
            die "differences.txt: cannot read: $_";
        }
    }
    return map { @{ $_->{rules} } } @excuses;
}

# A plan is a table under such a heading, from EXPLAIN or from a function that filters its output.
sub without_plans {
    my $heading = qr/^\s*(?:QUERY PLAN|\w*explain\w*)\s*\n-+\n/m;
    return join('', @_) =~ s/$heading.*?^\(\d+ rows?\)\n/(a plan)\n/gmsr;
}

sub with_rows_sorted {
    return $_[0] =~ s/^(-[-+]*\n)((?:(?!\(\d+ rows?\)$)(?!-[-+]*$).*\n)*)(?=\(\d+ rows?\)$)/$1 . join '', sort split m{^}, $2/gmer;
}

# Each run of changed lines, with the statement or permutation that it comes under.
sub changes {
    my ($expected, $actual) = @_;
    my @files = map { my $file = File::Temp->new; print $file $_; close $file; $file } $expected, $actual;
    open my $diff, '-|', 'diff', '-U0', '--text', @files or die "diff: $!";
    my (undef, @hunks) = split /^(?=@@ )/m, do { local $/; <$diff> } // '';
    my @lines = split /^/, $expected;
    return map {
        my ($start, $count, $body) = /^@@ -(\d+)(?:,(\d+))? .*?\n(.*)/s;
        my $end = first { $lines[$_] =~ /;\s*(?:--.*)?$|\\gexec$|^starting permutation/ } reverse 0 .. $start - (($count // 1) > 0 ? 2 : 1);
        my $begin = first { $lines[$_] =~ /;\s*(?:--.*)?$|^$/ } reverse 0 .. ($end // 0) - 1;
        +{ lines => $body, statement => join '', @lines[ ($begin // -1) + 1 .. $end // 0 ] };
    } @hunks;
}

sub covers {
    my ($rule, $change) = @_;
    return $change->{statement} =~ /$rule->{pattern}/i if $rule->{kind} eq 'statement';
    return $rule->{kind} eq 'line' && !any { substr($_, 1) !~ /$rule->{pattern}/ } split /\n/, $change->{lines};
}

# Returns the reasons that were needed, and the changes that have none.
sub judge {
    my ($expected, $actual, @rules) = @_;
    my (@reasons, @unexplained);
    if (my $order = first { $_->{kind} eq 'order' } @rules) {
        my @sorted = map { with_rows_sorted($_) } $expected, $actual;
        push @reasons, $order->{reason} if changes(@sorted) < changes($expected, $actual);
        ($expected, $actual) = @sorted;
    }
    for my $change ($expected eq $actual ? () : changes($expected, $actual)) {
        my $rule = first { covers($_, $change) } @rules;
        $rule ? push @reasons, $rule->{reason} : push @unexplained, $change;
    }
    return { reasons => [ uniq @reasons ], unexplained => \@unexplained };
}

my @rules = read_excuses();
for my $test (map { /^test: (.*)/ ? split ' ', $1 : () } lines_of($schedule)) {
    my $actual = without_plans(lines_of("$results/$test.out"));
    my $stem = dirname($schedule) . "/expected/$test";
    my ($best) = sort { @{ $a->{unexplained} } <=> @{ $b->{unexplained} } || @{ $a->{reasons} } <=> @{ $b->{reasons} } }
      map { judge(without_plans(lines_of($_)), $actual, grep { $test =~ $_->{tests} } @rules) } glob "$stem.out ${stem}_[0-9].out";
    if (@{ $best->{unexplained} }) {
        print "different: $test\n";
        print map { s/^/    /gmr } "$_->{statement}$_->{lines}" for splice @{ $best->{unexplained} }, 0, 5;
    } else {
        print @{ $best->{reasons} } ? "known: $test (" . join('; ', @{ $best->{reasons} }) . ")\n" : "same: $test\n";
    }
}
