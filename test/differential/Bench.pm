# A session in one database, which runs trials with stock, streamed and resident, and finds where they differ.
#
# A trial provides its expressions, any further columns that it reads, and its simplifications. The bench stores stock's
# answers to the expressions beside the inputs, in the table "cases", and then asks the trial for its probes:
#   sql       a query of one text column
#   rows      its number of rows or its error, if the answers foretell that; otherwise stock runs it too
#   way       the only way in which to run it
#   errors    the freedom that it has in raising them
#   tallied   whether its plan counts towards the shares of offloaded trials and decided rows
package Bench;

use strict;
use warnings;
use JSON::PP;
use List::Util qw(first uniq);
use Values;

my %SETTINGS = (
    stock => 'SET pg_gpu.enabled = off',
    streamed => 'SET pg_gpu.enabled = on; SET pg_gpu.enable_cache = off',
    resident => 'SET pg_gpu.enabled = on; SET pg_gpu.enable_cache = on',
);
my $MOST_CACHED_COLUMNS = 64;
my $JSON = JSON::PP->new;

sub new {
    my ($class, $cluster, $database, $schema) = @_;
    my $self = bless { session => $cluster->session($database->{name}), database => $database }, $class;
    $self->_execute("SET client_encoding = 'UTF8'", 'SET client_min_messages = error', "CREATE SCHEMA $schema",
        "SET search_path = $schema, public", 'SET pg_gpu.force = on', 'SET jit = off', 'SET enable_mergejoin = off',
        'SET enable_nestloop = off');
    return $self;
}

# Runs statements and returns their lines. They go as one line, which psql reads whole before it writes any output.
sub _execute {
    my ($self, @statements) = @_;
    my $sql = join '; ', @statements;
    $sql =~ s/[^\0-\xff]/\xff/g if $self->{database}{is_single_byte};
    utf8::encode($sql);
    my $text = $self->{session}->query($sql);
    utf8::decode($text);
    die "$text\n" if $text =~ /^(?:psql:\S* )?(?:ERROR|FATAL|WARNING|error):  ?|^server closed the connection/m;
    return split /\n/, $text;
}

sub _call { return "SELECT $_[0](\$query\$$_[1]\$query\$)" }

sub use_dataset {
    my ($self, $dataset) = @_;
    $self->{dataset} = $dataset;
    $self->_execute($dataset->settings, $dataset->creation);
    return;
}

# What a trial is told of stock's answers to one expression.
sub _answers {
    my ($self, $column, $type, $raising, $last, $sample, $ambiguous) = @_;
    my @raising = map { [ split /:/ ] } split ' ', $raising // '';
    my $condition = "id <= $last AND id NOT IN (" . join(', ', map { $_->[0] } @raising) . ')';
    return {
        column => $column,
        raising => \@raising,
        count => $last - @raising,
        guard => sub { @raising ? "(CASE WHEN $condition THEN $_[0] END)" : "($_[0])" },
        sample => quoted($sample),
        ambiguous => $ambiguous || $type =~ /text|bpchar/ && $self->{dataset}{collation} eq 'nondeterministic',
    };
}

sub _summary {
    my ($index, $needs_ambiguity) = @_;
    my ($answer, $state) = ("answer_$index", "state_$index");
    return "json_build_array(string_agg(id || ':' || $state, ' ') FILTER (WHERE $state <> 'skip'), "
      . "max(id) FILTER (WHERE $state IS DISTINCT FROM 'skip'), "
      . "printed((array_agg($answer) FILTER (WHERE $answer IS NOT NULL))[1]), "
      . ($needs_ambiguity ? "count(DISTINCT $answer) <> count(DISTINCT printed($answer)))" : 'false)');
}

# Makes the table "cases". Returns the columns to cache and the answers.
sub _store_answers {
    my ($self, @trials) = @_;
    my @expressions = map { $_->expressions } @trials;
    my @inputs = uniq 'id', map { $_->columns } @trials, @expressions;
    my $needs_ambiguity = grep { $_->can('needs_ambiguity') } @trials;
    my @summaries = $self->_execute($SETTINGS{stock}, 'DROP TABLE IF EXISTS cases, cases_parted, cases_skewed, cases_few, cases_none',
        sprintf('CREATE TABLE cases AS SELECT %s, a.* FROM inputs '
              . 'JOIN ROWS FROM (%s) WITH ORDINALITY a (%s, place) ON place = id',
            join(', ', @inputs),
            join(', ', map { 'answers($query$' . $_->sql . "\$query\$, NULL::$_->{type})" } @expressions),
            join(', ', map { "answer_$_, state_$_" } 0 .. $#expressions)),
        sprintf('SELECT unnest(ARRAY[%s]) FROM cases',
            join(', ', map { _summary($_, $needs_ambiguity) } 0 .. $#expressions)));
    # With statistics, a clause on a column of few values may be remembered for each value.
    $self->_execute('ANALYZE cases (' . join(', ', @inputs) . ')') if $self->{dataset}{rows} >= 500;
    $self->_execute('CALL make_further_tables()') if grep { $_->can('reads_several_tables') } @trials;
    my @answers =
      map { $self->_answers("answer_$_", $expressions[$_]{type}, @{ $JSON->decode($summaries[$_]) }) }
      0 .. $#expressions;
    my @columns = (@inputs, $needs_ambiguity ? () : map { $_->{column} } @answers);
    die 'a batch has too many columns to cache' if @columns > $MOST_CACHED_COLUMNS;
    return (\@columns, @answers);
}

sub _is_analyzed { return defined $_[0]{rows} || $_[0]{tallied} }

sub _run_probes {
    my ($self, $way, @probes) = @_;
    my @lines =
      $self->_execute($SETTINGS{$way}, map { _call(_is_analyzed($_) ? 'analyzed' : 'digest', $_->{sql}) } @probes);
    die "the session ended in: $probes[@lines]{sql}\n" if @lines < @probes;
    @{ $_->{outcomes}{$way} }{qw(result plan)} = split /\t/, shift @lines, 2 for @probes;
    return;
}

# Whether a probe's outcome in one way is one that stock could have had.
sub _agrees {
    my ($self, $probe, $way) = @_;
    my $ours = $probe->{outcomes}{$way}{result};
    return 0 if ($probe->{outcomes}{$way}{plan} // '') =~ /two keys have the same hash/;
    return 1 if defined $probe->{rows} ? $ours eq $probe->{rows} : $probe->{tallied};
    $self->_run_probes('stock', $probe) unless $probe->{outcomes}{stock};
    my $stock = $probe->{outcomes}{stock}{result};
    return 1 if $ours eq $stock;
    return 0 if $stock !~ /^ERROR/ || !$probe->{errors};
    return 1 if $probe->{may_be_spared} && $stock eq 'ERROR 22003';
    return $ours =~ /^ERROR 2/ if $probe->{errors} eq 'of any row';
    return $ours !~ /^ERROR [^02]/ && ($self->_execute(_call('has_several_clauses', $probe->{sql})))[0] eq 't';
}

# Runs trials together. Returns for each its probes, with their outcomes, and its first failure if it has any.
sub run {
    my ($self, @trials) = @_;
    my ($columns, @answers) = $self->_store_answers(@trials);
    my @results = map {
        my $count = () = $_->expressions;
        { trial => $_, probes => [ $_->probes(splice @answers, 0, $count) ] };
    } @trials;
    my @probes = map { @{ $_->{probes} } } @results;
    $self->_run_probes('stock', grep { !_is_analyzed($_) } @probes);
    for my $way (qw(streamed resident)) {
        $self->_execute($SETTINGS{stock}, 'CALL make_resident(' . quoted(array_text(@$columns)) . ')')
          if $way eq 'resident';
        $self->_run_probes($way, grep { ($_->{way} // $way) eq $way } @probes);
    }
    for my $result (@results) {
        my @runs = map { my $probe = $_; map { [ $probe, $_ ] } grep { $probe->{outcomes}{$_} } qw(streamed resident) }
          @{ $result->{probes} };
        $result->{failure} = first { !$self->_agrees(@$_) } @runs;
    }
    return @results;
}

# The first row in which two listings differ, on each side.
sub _first_difference {
    my @sides = map { /^ERROR/ ? [$_] : $JSON->decode($_) } @_;
    my $row = first { ($sides[0][$_] // '') ne ($sides[1][$_] // '') } 0 .. @{ $sides[0] };
    return defined $row ? map { $_->[$row] // 'no more rows' } @sides : ('the same when run again') x 2;
}

# Says how a trial failed, in words. The table "cases" must still be that trial's.
sub describe {
    my ($self, $result) = @_;
    my ($probe, $way) = @{ $result->{failure} };
    my ($stock, $ours) =
      _first_difference(map { $self->_execute($SETTINGS{$_}, _call('listing', $probe->{sql})) } 'stock', $way);
    my @lines = ($probe->{sql}, "stock: $stock", "$way: $ours");
    if ($result->{trial}->kind eq 'filter') {
        my @columns = ('id', (uniq map { $_->columns } $result->{trial}->expressions), 'answer_0');
        my @ids = map { /^\(?(\d+)/ } $stock, $ours;
        push @ids, $probe->{sql} =~ /WHEN id = (\d+)/;
        my ($row, $ids) = (join(', ', @columns), join(', ', 0, @ids));
        push @lines, map { "($row) = $_" } $self->_execute($SETTINGS{stock},
            "SELECT printed(ROW($row)) FROM cases WHERE id IN ($ids) ORDER BY id LIMIT 1");
    }
    return join "\n", map { '  ' . (length > 1500 ? substr($_, 0, 1500) . '...' : $_) } @lines;
}

1;
