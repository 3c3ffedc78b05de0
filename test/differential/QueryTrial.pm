# What the trials of whole queries share. See Bench.pm for what a trial provides.
# A query is a list of items. Each has a role, such as "where" or "key", and its expressions. A subclass makes the items
# and writes their SQL; shrinking drops an item or simplifies an expression.
package QueryTrial;

use strict;
use warnings;
use Expression;
use Random;

# Apart from conditions, most expressions are plain columns, as in real queries.
sub depth {
    my ($class, $role, $type) = @_;
    return $type eq 'bool' ? pick(0, 1, 1, 2) : pick(0, 0, 0, 1, 1, 2);
}

# An item with one expression for each type.
sub item {
    my ($class, $dataset, $role, $types, %properties) = @_;
    my @expressions = map { Expression::random($dataset, $_, $class->depth($role, $_)) } @$types;
    return { role => $role, expressions => \@expressions, %properties };
}

sub new {
    my ($class, $dataset) = @_;
    my $self = bless { items => [ chance(0.6) ? $class->item($dataset, 'where', ['bool']) : () ] }, $class;
    $self->choose($dataset);
    return $self;
}

sub form { return join ' ', map { ($_->{function} // $_->{role}, $_->{expressions}[0]{type}) } @{ $_[0]{items} } }

sub expressions { return map { @{ $_->{expressions} } } @{ $_[0]{items} } }

sub columns { return }

sub needs_ambiguity { return 1 }

sub uses_device { return $_[1] =~ /Custom Plan Provider: "GpuQuery/ && $_[1] !~ /Fallback Reason/ }

# Gives the subclass its items by role, each with the SQL of its expressions. Rows that would raise are kept from an
# expression, since which error comes first is up to the plan, unless the item is there to raise.
sub probes {
    my ($self, @answers) = @_;
    my %items = map { $_ => [] } qw(where key aggregate);
    for my $item (@{ $self->{items} }) {
        my @own = splice @answers, 0, scalar @{ $item->{expressions} };
        my @sql = map { $_->sql } @{ $item->{expressions} };
        @sql = map { $own[$_]{guard}->($sql[$_]) } 0 .. $#sql unless $item->{may_raise};
        my $ambiguous = $own[0]{ambiguous} || $item->{may_raise};
        push @{ $items{ $item->{role} } }, { %$item, sql => \@sql, ambiguous => $ambiguous };
    }
    my $sql = $self->query(join(' ', map { "WHERE $_->{sql}[0]" } @{ $items{where} }), @items{qw(key aggregate)});
    return ({ sql => $sql, errors => 'of any row' }, { sql => $sql, tallied => 1, way => 'resident' });
}

# Prints the rows of a query, sorted unless their order is certain. SQL leaves open which of some equal values stands
# for them all, as with 1.0 and 1.00, so a column that has such values is hashed.
sub printing {
    my ($self, $query, $is_ordered, @ambiguous) = @_;
    return sprintf 'SELECT ROW(%s)::text COLLATE "C" FROM (%s) q (%s)%s',
      join(', ', map { $ambiguous[$_] ? "hash_array(ARRAY[c$_])" : "c$_" } 0 .. $#ambiguous),
      $query, join(', ', map { "c$_" } 0 .. $#ambiguous), $is_ordered ? '' : ' ORDER BY 1';
}

sub _with_items {
    my ($self, $index, @replacement) = @_;
    my @items = @{ $self->{items} };
    splice @items, $index, 1, @replacement;
    return bless { %$self, items => \@items }, ref $self;
}

sub is_droppable {
    my ($self, $item) = @_;
    return $item->{role} eq 'where' || 1 < grep { $_->{role} ne 'where' } @{ $self->{items} };
}

sub simplifications {
    my ($self) = @_;
    my @items = @{ $self->{items} };
    my @trials = map { $self->_with_items($_) } grep { $self->is_droppable($items[$_]) } 0 .. $#items;
    for my $index (0 .. $#items) {
        my ($first, @second) = @{ $items[$index]{expressions} };
        my @choices = map { [ $_, @second ] } $first->simplifications;
        push @choices, [$first], map { [ $first, $_ ] } $second[0]->simplifications if @second;
        push @trials, map { $self->_with_items($index, { %{ $items[$index] }, expressions => $_ }) } @choices;
    }
    return @trials;
}

1;
