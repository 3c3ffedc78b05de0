# The trial of a random query with aggregates, FILTER, GROUP BY, HAVING or DISTINCT.
package AggregateTrial;

use strict;
use warnings;
use parent 'QueryTrial';
use Random;
use Signatures;

my @EXACT = qw(int2 int4 int8 numeric numeric);
my @ORDERED = qw(int2 int4 int8 float4 float8 numeric date time timestamp timestamptz interval text bpchar mood inet);

# A call and the types that it takes. Floats are summed only as small multiples of a quarter, or as signed zeros
# and NaN, which add up alike in any order.
my @FUNCTIONS = (
    [ 'count(*)', 'int4' ],
    [ 'count(X)', @Signatures::SCALARS ],
    (map { ([ "$_(X)", @EXACT ]) x 2 } qw(sum avg)),
    (map { [ "$_(X)", @ORDERED ] } qw(min max)),
    (map { [ "$_(X)", 'bool' ] } qw(bool_and bool_or)),
    (map { [ "$_((X & 255)::float8 / 4)", 'int4' ] } qw(sum avg)),
    [ 'sum((X & 255)::float4)', 'int4' ],
    (map { [ "$_(X * 0::float4)", qw(float4 float8) ] } qw(sum avg)),
);
my @RARE_FUNCTIONS = (
    ([ 'count(DISTINCT X)', @Signatures::SCALARS ]) x 3,
    [ 'sum(DISTINCT X)', 'int4' ],
    [ 'every(X)', 'bool' ],
    [ 'bit_or(X)', 'int4' ],
    [ q{avg(X - time '12:00')}, 'time' ],
);

sub kind { return 'aggregate' }

sub choose {
    my ($self, $dataset) = @_;
    my @keys = map { $self->item($dataset, 'key', [ pick(@Signatures::SCALARS) ]) } 1 .. pick(0, 0, 1, 1, 1, 2, 3);
    my @aggregates = several(@keys ? 0 : 1, 3, sub {
        my ($function, @types) = @{ pick(chance(0.1) ? @RARE_FUNCTIONS : @FUNCTIONS) };
        $self->item($dataset, 'aggregate', [ pick(@types), chance(0.2) ? 'bool' : () ], function => $function);
    });
    pick(@keys, @aggregates)->{may_raise} = 1 if chance(0.3);
    push @{ $self->{items} }, @keys, @aggregates;
    $self->{having} = chance(0.2) ? pick('count(*) > 1', 'min(id) % 2 = 0', 'sum(id) < 200') : undef;
    return;
}

sub _call {
    my ($argument, $filter) = @{ $_[0]{sql} };
    return $_[0]{function} =~ s/X/$argument/r . ($filter ? " FILTER (WHERE $filter)" : '');
}

sub query {
    my ($self, $where, $keys, $aggregates) = @_;
    my $outputs = join ', ', (map { $_->{sql}[0] } @$keys), map { _call($_) } @$aggregates;
    my $query = "SELECT DISTINCT $outputs FROM cases $where";
    if (@$aggregates || $self->{having}) {
        $query = "SELECT $outputs FROM cases $where";
        $query .= ' GROUP BY ' . join ', ', 1 .. @$keys if @$keys;
        $query .= " HAVING $self->{having}" if $self->{having};
    }
    return $self->printing($query, 0, (map { $_->{ambiguous} } @$keys),
        map { $_->{ambiguous} && $_->{function} =~ /^m(?:in|ax)/ ? 1 : 0 } @$aggregates);
}

1;
