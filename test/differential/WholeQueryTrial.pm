# The trial of a random query over several tables. Relation.pm makes its shape, and this the expressions at its leaves.
package WholeQueryTrial;

use strict;
use warnings;
use parent 'QueryTrial';
use List::Util 'any';
use Random;
use Relation;
use Signatures;

# Equal values of these can print differently.
my $HAS_SPELLINGS = qr/^(?:float|numeric|interval|bpchar)/;

sub kind { return 'whole query' }

# Each column has two expressions, often the same. Two that differ may differ in type too.
sub new {
    my ($class, $dataset) = @_;
    my $self = bless { items => [] }, $class;
    my %families = (
        (map { $_ => chance(0.5) ? pick(@Signatures::MIXABLE) : [ pick(@Signatures::SCALARS) ] } qw(a b)),
        x => [qw(int2 int4 int8 numeric)], where => ['bool']);
    for my $name (sort keys %families) {
        my @types = several(1, 2, sub { pick(@{ $families{$name} }) });
        push @{ $self->{items} }, $class->item($dataset, 'key', \@types, name => $name);
    }
    $self->{tree} = Relation::random($dataset->{rows}, pick(1, 2, 2, 3, 3, 4));
    $self->{order} = chance(0.3) ? Relation::order() : '';
    return $self;
}

sub depth {
    my ($class, $role, $type) = @_;
    return $type ne 'bool' && chance(0.7) ? 0 : $class->SUPER::depth($role, $type);
}

sub form { return join '; ', $_[0]{tree}->forms }

sub reads_several_tables { return 1 }

sub query {
    my ($self, undef, $items) = @_;
    my (%words, %ambiguous);
    for my $item (@$items) {
        my ($name, @types) = ($item->{name}, map { $_->{type} } @{ $item->{expressions} });
        @words{ "${name}0", "${name}1", "no $name" } = (@{ $item->{sql} }[ 0, -1 ], "NULL::$types[0]");
        my $is_mixed = @types > 1 || $name eq 'x' && $self->{tree}->reads_sums;
        $ambiguous{$name} = $item->{ambiguous} || $is_mixed && any { /$HAS_SPELLINGS/ } @types;
    }
    return $self->printing($self->{tree}->sql(\%words) . " $self->{order}", $self->{order}, 0, @ambiguous{qw(a b x)});
}

# The spread of a group's values is not guarded against overflow, and a join that discards the group need not raise that.
sub probes {
    my ($self, @answers) = @_;
    return map { +{ %$_, may_be_spared => scalar $_->{sql} =~ /\Qmax(r.x) - min(r.x)/ } } $self->SUPER::probes(@answers);
}

sub is_droppable { return 0 }

sub simplifications {
    my ($self) = @_;
    return ((map { bless { %$self, tree => $_ }, ref $self } $self->{tree}->simplifications), $self->SUPER::simplifications);
}

1;
