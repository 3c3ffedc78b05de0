# The arguments that are always literals, such as patterns, units and paths. Signatures.pm names them {#kind}.
package Literals;

use strict;
use warnings;
use utf8;
use Dataset;
use Random;
use Values;

# A few characters of a string that the table is likely to hold, sometimes in another case.
sub fragment {
    my $text = $_[0]->constant('text');
    my $part = substr $text, chance(0.5) ? 0 : rand length $text, between(1, 4);
    return chance(0.7) ? $part : pick(lc $part, uc $part);
}

sub like_pattern {
    my ($dataset) = @_;
    my @parts = several(1, 3, sub { chance(0.7) ? fragment($dataset) =~ s/([%_\\])/\\$1/gr : pick('%', '_', '__') });
    return pick('', '%') . join(pick('', '%'), @parts) . (chance(0.01) ? '\\' : pick('', '%', '%'));
}

my @CLASSES = qw(. . \d \D \w \W \s \S [a-c] [^a] [^a-z] [A-Z] [0-9] [éß] [à-ÿ] [Α-ω] [[:alpha:]]
  [[:upper:]] [[:lower:]] [[:punct:]] [^[:alnum:]] \n \u00e9);
my @CONSTRAINTS = qw[^ $ \A \Z \m \M \y \Y (?=a) (?!b) (?<=a) (a)\1 (];

sub regex_branch {
    my ($dataset, $depth) = @_;
    return join '', several(1, 3, sub {
        return pick(@CONSTRAINTS) if chance(0.03);
        my $atom = $depth > 0 && chance(0.2)
          ? pick('(', '(?:') . join('|', several(1, 3, sub { regex_branch($dataset, 0) })) . ')'
          : chance(0.4) ? pick(@CLASSES)
          : fragment($dataset) =~ s/([[:punct:]])/\\$1/gar || 'a';
        return $atom . (chance(0.35) ? pick('*', '+', '?', '*?', '{2}', '{1,3}', '{0}', '{2,}') : '');
    });
}

sub regex {
    my ($dataset) = @_;
    my $options = chance(0.08) ? pick('(?i)', '(?n)', '(?p)', '(?w)', '(?x)', '(?e)', '(?b)', '***=') : '';
    return $options
      . join '|', map { pick('', '', '^') . regex_branch($dataset, 1) . pick('', '', '$') } 1 .. pick(1, 1, 2);
}

sub similar_pattern {
    my $piece = sub { pick(word(), '_', '%', '[a-f]+', '[0-9]{2}', '(' . word() . '|' . word() . ')', 'b?') };
    return join '', pick('', '%'), several(1, 3, $piece), pick('', '%');
}

sub list_of {
    my ($make) = @_;
    return sub { my ($dataset) = @_; array_text(several(0, 3, sub { chance(0.05) ? undef : $make->($dataset) })) };
}

my @UNITS = qw(microseconds milliseconds second minute hour day week month quarter year decade century millennium);

my @FORMAT_WORDS = qw(YYYY yy IYYY Q MM Month MON mon IW WW W DDD DD dd D ID Day DY HH24 HH12 hh MI SS MS US AM pm th Y);

my %QUOTED = (
    fragment => \&fragment,
    like => \&like_pattern,
    likes => list_of(\&like_pattern),
    regex => \&regex,
    regexes => list_of(\&regex),
    replacement => sub { join '', several(0, 3, sub { pick('-', 'é', '\\', map { "\\$_" } qw(1 1 2 3 & a)) }) },
    similar => \&similar_pattern,
    separator => sub { pick(',', ',', ' ', '/', '.', 'a', 'ab', 'é', '') },
    characters => sub { pick(' ', 'a', 'ab ', '0', 'éÉ', '日😀', '') },
    unit => sub { pick(@UNITS, qw(hour day month DAYS)) },
    field => sub { pick(@UNITS, qw(dow isodow doy isoyear epoch epoch julian timezone timezone_hour timezone_minute)) },
    date_field => sub { pick(@UNITS[ 5 .. $#UNITS ], qw(dow isodow doy isoyear epoch julian)) },
    time_field => sub { pick(@UNITS[ 0 .. 4 ], 'epoch') },
    interval_field => sub { pick(@UNITS, 'epoch') },
    zone => sub { pick(@Dataset::ZONES, qw(EST PDT MSK utc +05:30)) },
    stride => sub { pick('15 minutes', '1 hour', '1 day', '7 days', '1.5 seconds', '1 microsecond', '100000 days') },
    time_format => sub { join '', several(1, 5, sub { pick('', '', 'FM') . pick(@FORMAT_WORDS) . pick('', '-', ' ', '"T"', '1') }) },
    key => \&json_key,
    keys => list_of(\&json_key),
    path => list_of(sub { pick(json_key(), json_key(), between(-2, 2)) }),
    json => sub { pick('{"' . json_key() . '": ' . json(pick(0, 0, 1)) . '}', '[' . json(0) . ']', json(1)) },
);

my %BARE = (
    small => sub { '(' . between(-3, 8) . ')' },
    offset => sub { 'interval ' . quoted(pick('05:30', '-08:00', '0', '00:00:01.5', '30 hours', '1 day')) },
    year => sub {
        pick((2024) x 4, qw(2023 2025 2024.0 2023.5 2000 1999 1970 1 0 -1 -101 -4714 -4715 9999 294276 294277 5874897
              5874898 1e20 'NaN' 'Infinity' '-Infinity'));
    },
    count => sub { between(0, 6) },
    length => sub { between(1, 6) },
    shift => sub { '(' . pick(between(0, 8), between(-2, 70)) . ')' },
    scale => sub { '(' . pick(between(-2, 6), between(-45, 45)) . ')' },
    precision => sub { pick('5', '6,2', '12,4', '20,10', '38,0', '3,3', '4,-2') },
);

sub elements {
    my ($dataset, $type, $least) = @_;
    my @values = several($least, pick(3, 3, 12, 70), sub { $dataset->constant($type) });
    return (@values, chance(0.1) ? undef : ());
}

# The SQL of a random literal. The kinds "list" and "array" take the type of their elements.
sub make {
    my ($dataset, $kind, $type) = @_;
    return join ', ', map { quoted($_) . "::$type" } elements($dataset, $type, 1) if $kind eq 'list';
    return quoted(array_text(elements($dataset, $type, 0))) . "::$type\[]" if $kind eq 'array';
    return $BARE{$kind} ? $BARE{$kind}->() : quoted($QUOTED{$kind}->($dataset));
}

1;
