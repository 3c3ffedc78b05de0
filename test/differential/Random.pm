# Random choices. All come from rand(), which Perl implements itself, so a seed means the same everywhere.
package Random;

use strict;
use warnings;
use Exporter 'import';

our @EXPORT = qw(between chance pick several);

sub pick { return $_[ rand @_ ] }

sub chance { return rand() < $_[0] }

sub between { return $_[0] + int rand($_[1] - $_[0] + 1) }

# The results of between $least and $most calls of a function.
sub several {
    my ($least, $most, $make) = @_;
    return map { $make->() } 1 .. between($least, $most);
}

1;
