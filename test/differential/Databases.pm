# The databases in which the tester runs: one for each default collation and encoding that this machine has.
package Databases;

use strict;
use warnings;
use Cluster;
use File::Basename 'dirname';

my @DATABASES = (
    [ bytewise => q{ENCODING 'UTF8' LOCALE 'C'} ],
    [ libc => q{ENCODING 'UTF8' LOCALE 'en_US.UTF-8'}, q{ENCODING 'UTF8' LOCALE 'C.UTF-8'} ],
    [ icu => q{ENCODING 'UTF8' LOCALE 'C' LOCALE_PROVIDER icu ICU_LOCALE 'en-US'} ],
    [ latin1 => q{ENCODING 'LATIN1' LOCALE 'de_DE.ISO-8859-1'}, q{ENCODING 'LATIN1' LOCALE 'C'} ],
);

my %COLLATIONS = (
    bytes => q{locale = 'C'},
    libc_english => q{locale = 'en_US.UTF-8'},
    libc_turkish => q{locale = 'tr_TR.UTF-8'},
    libc_unicode => q{locale = 'C.UTF-8'},
    icu_english => q{provider = icu, locale = 'en-US'},
    icu_turkish => q{provider = icu, locale = 'tr'},
    icu_lithuanian => q{provider = icu, locale = 'lt'},
    icu_greek => q{provider = icu, locale = 'el'},
    nondeterministic => q{provider = icu, locale = 'und-u-ks-level2', deterministic = false},
    builtin_simple => q{provider = builtin, locale = 'C.UTF-8'},
    builtin_full => q{provider = builtin, locale = 'PG_UNICODE_FAST'},
);

sub _succeeds { return shift->try_query(@_) !~ /ERROR:/ }

# Creates them. Returns each one's name and collations, and whether it has a byte for each character.
sub create {
    my ($cluster) = @_;
    my @databases;
    for (@DATABASES) {
        my ($name, @choices) = @$_;
        grep { _succeeds($cluster, "CREATE DATABASE $name TEMPLATE template0 $_") } @choices or next;
        $cluster->query(read_file(dirname(__FILE__) . '/support.sql'), $name);
        my @collations = grep {
            _succeeds($cluster, qq{CREATE COLLATION $_ ($COLLATIONS{$_}); SELECT lower('A' COLLATE $_)}, $name)
        } sort keys %COLLATIONS;
        push @databases, { name => $name, collations => \@collations, is_single_byte => $name eq 'latin1' };
    }
    return @databases;
}

1;
