# The trial of one random expression. See Bench.pm for what a trial provides.
# A plain filter shows one bit a row and stops at the first error, so there are three kinds of probe: the plain filter,
# a comparison with stock's value on every row that has one, and single rows that must raise.
package FilterTrial;

use strict;
use warnings;
use Dataset;
use Expression;
use Random;
use Signatures;

sub new {
    my ($class, $dataset) = @_;
    my $type = chance(0.45) ? 'bool' : pick(@Signatures::SCALARS, qw(int4 float8 numeric timestamptz text) x 2);
    return bless {
        expression => Expression::random($dataset, $type, pick(1, 1, 2, 2, 2, 3, 3, 4)),
        comparison => pick(qw(= <> < <= > >=)),
        output => Dataset::any_column(),
    }, $class;
}

sub kind { return 'filter' }

sub form { return $_[0]{expression}{form} }

sub expressions { return $_[0]{expression} }

sub columns { return $_[0]{output} }

sub probes {
    my ($self, $answers) = @_;
    my ($sql, $type) = ($self->{expression}->sql, $self->{expression}{type});
    my $filter = $type eq 'bool' ? $sql : "$sql $self->{comparison} $answers->{sample}::$type";
    my @probes = ({
        sql => "SELECT ROW(id, $self->{output})::text FROM cases WHERE $filter",
        errors => 'of any clause',
    });
    if ($answers->{count} > 0) {
        push @probes, {
            sql => 'SELECT id::text FROM cases WHERE '
              . $answers->{guard}->("$sql IS NOT DISTINCT FROM $answers->{column}"),
            rows => $answers->{count},
            tallied => 1,
        };
    }
    my @raising = @{ $answers->{raising} };
    for my $way (@raising ? qw(streamed resident) : ()) {
        my ($id, $state) = @{ $raising[ $way eq 'streamed' ? $#raising / 2 : -1 ] };
        push @probes, {
            sql => "SELECT id::text FROM cases WHERE CASE WHEN id = $id THEN $sql IS NULL END",
            rows => "ERROR $state",
            way => $way,
        };
    }
    return @probes;
}

sub uses_device { return $_[1] =~ /\t *Device Filter:/ && $_[1] !~ /\t *Host Filter:/ }

sub simplifications {
    my ($self) = @_;
    my %is_scalar = map { $_ => 1 } @Signatures::SCALARS;
    my @subtrees = grep { $is_scalar{ $_->{type} } && $_->columns } $self->{expression}->descendants;
    return map { bless { %$self, expression => $_ } } @subtrees, $self->{expression}->simplifications;
}

1;
