# The trial of a random query with ORDER BY and LIMIT. Ties are broken by id, kept whole, or not told apart.
package TopRowsTrial;

use strict;
use warnings;
use parent 'QueryTrial';
use Random;
use Signatures;

sub kind { return 'top rows' }

sub choose {
    my ($self, $dataset) = @_;
    push @{ $self->{items} }, map {
        $self->item($dataset, 'key', [ pick(@Signatures::SCALARS, qw(int4 int8 float8 numeric date timestamptz)) ],
            direction => pick('ASC', 'DESC') . pick('', ' NULLS FIRST', ' NULLS LAST'))
    } 1 .. pick(1, 1, 2, 3);
    $self->{ties} = pick(qw(broken broken kept alike));
    $self->{limit} = pick(1, between(1, 10), between(1, 10), between(1, 150));
    $self->{offset} = pick(0, 0, between(1, 20));
    return;
}

sub query {
    my ($self, $where, $keys) = @_;
    my @outputs = ((map { $_->{sql}[0] } @$keys), $self->{ties} eq 'alike' ? () : 'id');
    my @order = ((map { "$_ $keys->[$_ - 1]{direction}" } 1 .. @$keys), $self->{ties} eq 'broken' ? 'id' : ());
    my $limit = $self->{ties} eq 'kept' ? "FETCH FIRST $self->{limit} ROWS WITH TIES"
      : "LIMIT $self->{limit} OFFSET $self->{offset}";
    return $self->printing(
        sprintf('SELECT %s FROM cases %s ORDER BY %s %s', join(', ', @outputs), $where, join(', ', @order), $limit),
        $self->{ties} ne 'kept',
        $self->{ties} eq 'alike' ? map { $_->{ambiguous} } @$keys : (0) x @outputs);
}

# A query that does not run whole may still have a scan that ranks its rows.
sub uses_device { return $_[1] =~ /\t *Top Rows:/ || QueryTrial::uses_device(@_) }

1;
