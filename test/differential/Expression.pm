# Random typed expression trees over a Dataset, their SQL, and the smaller trees to try when one fails.
# A tree is never changed. Its parts are pieces of SQL and subtrees; a leaf has one piece.
package Expression;

use strict;
use warnings;
use Dataset;
use Literals;
use Random;
use Signatures;
use Values;

sub column {
    my ($type) = @_;
    return bless { type => $type, parts => [ Dataset::column_of($type) ], form => 'column' };
}

# A subquery makes the value a parameter, which is known only when the scan starts.
sub constant {
    my ($dataset, $type) = @_;
    my $sql = quoted(chance(0.02) ? undef : $dataset->constant($type)) . "::$type";
    $sql = "COALESCE((SELECT $sql))" if chance(0.1);
    return bless { type => $type, parts => [$sql], form => 'constant' };
}

# A tree of at most that depth. It always reads a column, or the planner would fold it.
sub random {
    my ($dataset, $type, $depth) = @_;
    my $form = $depth > 0 && Signatures::returning($type) or return column($type);
    my @parts = split /(\{[^}]*\})/, $form;
    my $is_argument = qr/^\{(\w+(?:\[\])?)\}$/;
    my $varying = pick(grep { $parts[$_] =~ $is_argument } 0 .. $#parts);
    for my $index (0 .. $#parts) {
        for ($parts[$index]) {
            if (my ($argument) = /$is_argument/) {
                $_ = $index == $varying ? random($dataset, $argument, $depth - 1)
                  : chance(0.5) ? constant($dataset, $argument)
                  : random($dataset, $argument, between(0, $depth - 1));
            } elsif (/^\{#(.*)\}$/) {
                $_ = Literals::make($dataset, split ' ', "$1");
            } elsif (/^\{(.*)\}$/) {
                $_ = pick(split /, /, "$1");
            }
        }
    }
    return bless { type => $type, parts => \@parts, form => $form };
}

sub sql {
    my ($self) = @_;
    return $self->{parts}[0] if $self->{form} eq 'column';
    return $self->{sql} //= '(' . join('', map { ref ? $_->sql : $_ } @{ $self->{parts} }) . ')';
}

sub descendants { return map { ($_, $_->descendants) } grep { ref } @{ $_[0]{parts} } }

sub columns { return map { $_->sql } grep { $_->{form} eq 'column' } $_[0], $_[0]->descendants }

# Smaller trees of the same type: with a subtree or a column in the place of the whole, or of a part.
sub simplifications {
    my ($self) = @_;
    my @below = $self->descendants or return;
    my @trees = ((grep { $_->{type} eq $self->{type} && $_->columns } @below), column($self->{type}));
    my $parts = $self->{parts};
    for my $index (grep { ref $parts->[$_] } 0 .. $#$parts) {
        for my $smaller ($parts->[$index]->simplifications) {
            push @trees, bless { %$self{qw(type form)}, parts => [@$parts] };
            $trees[-1]{parts}[$index] = $smaller;
        }
    }
    return @trees;
}

1;
