# The trial of a join of the table with a few of its own rows, on random expressions.
package JoinTrial;

use strict;
use warnings;
use parent 'QueryTrial';
use Random;
use Signatures;

my @JOINS = (
    ('SELECT l.id, s.id FROM <large> JOIN <small> ON <equal>') x 3,
    ('SELECT l.id, 0 FROM <large> WHERE (<large keys>) IN (SELECT <small keys> FROM <small>)') x 2,
    ('SELECT l.id, 0 FROM <large> WHERE EXISTS (SELECT FROM <small> WHERE <equal>)') x 2,
    'SELECT count(*), sum(l.id) FROM <large> JOIN <small> ON <equal>',
);
my @OTHER_JOINS = (
    (map { "SELECT l.id, s.id FROM <large> $_ JOIN <small> ON <equal>" } qw(LEFT RIGHT FULL)),
    'SELECT l.id, 0 FROM <large> WHERE NOT EXISTS (SELECT FROM <small> WHERE <equal>)',
    'SELECT l.id, 0 FROM <large> WHERE (<large keys>) NOT IN (SELECT <small keys> FROM <small>)',
);

sub kind { return 'join' }

sub depth {
    my ($class, $role, $type) = @_;
    return $role eq 'key' && chance(0.7) ? 0 : $class->SUPER::depth($role, $type);
}

# A key with one expression has it on both sides.
sub choose {
    my ($self, $dataset) = @_;
    for (1 .. pick(1, 1, 1, 2)) {
        my $family = chance(0.5) ? pick(@Signatures::MIXABLE) : [ pick(@Signatures::SCALARS) ];
        push @{ $self->{items} }, $self->item($dataset, 'key', [ several(1, 2, sub { pick(@$family) }) ]);
    }
    $self->{join} = pick(chance(0.15) ? @OTHER_JOINS : @JOINS);
    $self->{step} = between(2, 30);
    return;
}

sub query {
    my ($self, $where, $keys) = @_;
    my $outputs = sub { join ', ', 'id', map { "$keys->[$_]{sql}[$_[0]] AS k$_" } 0 .. $#$keys };
    my %pieces = (
        large => '(SELECT ' . $outputs->(0) . " FROM cases $where) l",
        small => '(SELECT ' . $outputs->(-1) . " FROM cases WHERE id % $self->{step} = 0 AND id < 100) s",
        equal => join(' AND ', map { "l.k$_ = s.k$_" } 0 .. $#$keys),
        'large keys' => join(', ', map { "l.k$_" } 0 .. $#$keys),
        'small keys' => join(', ', map { "s.k$_" } 0 .. $#$keys),
    );
    return $self->printing($self->{join} =~ s/<([a-z ]+)>/$pieces{$1}/gr, 0, 0, 0);
}

1;
