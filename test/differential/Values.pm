# For each type, its edge values and a maker of ordinary ones, as the text that PostgreSQL reads.
# Ordinary values come from small ranges, so that comparisons and searches often succeed.
package Values;

use strict;
use warnings;
no warnings 'qw';    # JSON and arrays have commas
use utf8;
use Exporter 'import';
use POSIX 'strftime';
use Random;

our @EXPORT = qw(array_text edge_value json json_key ordinary_value quoted word);

# An SQL literal, on one line.
sub quoted {
    my $text = $_[0] // return 'NULL';
    $text =~ s/'/''/g;
    return $text =~ /\n/ ? "E'" . $text =~ s/\\/\\\\/gr =~ s/\n/\\n/gr . "'" : "'$text'";
}

sub array_text { return '{' . join(',', map { defined ? '"' . s/(["\\])/\\$1/gr . '"' : 'NULL' } @_) . '}' }

my @WORDS = qw(a b ab abc Abc ABC foo Foo bar BAR baz x i I k s ss 0 1 12 42 007 -5 café CAFÉ über http
  www.example.com);

sub word { return pick(@WORDS) }

sub json_key { return pick(qw(a a b b c id tags é), '') }

sub digits { return join '', map { between(0, 9) } 1 .. $_[0] }

sub hex_digits { return join '', map { sprintf '%x', rand 16 } 1 .. $_[0] }

sub decimal { return pick('', '', '-') . between(0, pick(2, 100, 100000)) . ($_[0] ? '.' . digits($_[0]) : '') }

sub fraction { return pick('', '', '.5', '.' . digits(6)) }

sub clock { return sprintf('%02d:%02d:%02d', rand 24, pick(0, 30, rand 60), pick(0, rand 60)) . fraction() }

sub day { return strftime '%Y-%m-%d', gmtime 86400 * (chance(0.8) ? between(19700, 20100) : between(-3000, 30000)) }

# Days on which a zone of Dataset.pm changes its offset, and the turns of years, ISO years and centuries.
my @SPECIAL_DAYS = qw(2024-03-10 2024-11-03 2024-03-31 2024-10-27 2024-04-06 2024-04-07 2024-10-05 2024-10-06
  2018-11-04 2018-02-17 2018-02-18 2011-12-29 2011-12-30 2011-12-31 1985-12-31 1883-11-18 1916-05-21 2038-03-14
  2100-03-14 2500-11-07 1999-12-31 2000-01-01 2000-02-29 2001-01-01 1970-01-01 1900-02-28 2021-01-03 2024-12-30
  2024-01-31 2024-02-29 1582-10-10 0001-01-01 9999-12-31 10000-01-01);

sub special_moment {
    return pick(@SPECIAL_DAYS) . sprintf ' %02d:%s', pick(0 .. 7, 10, 15, 16, 23),
      pick('00:00', '00:00', '30:00', '59:59.999999', '00:00.000001');
}

sub json {
    my ($depth) = @_;
    my $member = sub { json($depth - 1) };
    return '{' . join(', ', several(1, 4, sub { '"' . json_key() . '": ' . $member->() })) . '}'
      if $depth > 0 && chance($depth * 0.4);
    return '[' . join(', ', several(0, 3, $member)) . ']' if $depth > 0 && chance(0.4);
    return pick('"' . word() . '"', '"' . word() . '"', between(0, 5), decimal(2), pick(qw(true false null)));
}

sub address {
    return sprintf '2001:db8:%x::%x%s', rand 3, rand 4, pick('', '/32', '/48', '/127') if chance(0.2);
    return sprintf '%s.%d.%d%s', pick('10.0', '10.1', '192.168'), rand 3, rand 256, pick('', '', '/8', '/16', '/23');
}

my %ORDINARY = (
    bool => sub { pick(qw(t f)) },
    int2 => sub { between(-5, pick(10, 100)) },
    int4 => sub { between(-10, pick(10, 1000, 40000)) },
    int8 => sub { between(-10, pick(10, 1000, 2000000000)) },
    float4 => sub { decimal(between(0, 2)) },
    float8 => sub { pick(decimal(between(0, 3)), sprintf('%.15g', rand(2) - 1), sprintf('%.6f', rand(360) - 180)) },
    numeric => sub { decimal(between(0, 6)) },
    date => \&day,
    time => \&clock,
    timestamp => sub { day() . ' ' . clock() },
    timestamptz => sub { day() . ' ' . clock() . '+00' },
    interval => sub {
        join ' ', map { between(-3, 40) . " $_" }
          @{ pick(['days'], ['hours'], ['minutes'], ['months'], [qw(days seconds)], [qw(months days hours)]) };
    },
    text => sub { join pick(' ', ',', '/', ''), several(1, 3, \&word) },
    uuid => sub { pick('0' x 16, 'f' x 16, hex_digits(16)) . hex_digits(16) },
    mood => sub { pick(qw(awful sad calm glad happy)) },
    bytea => sub { '\x' . join '', several(0, 10, sub { pick(qw(00 61 62 7f 80 ff)) }) },
    inet => \&address,
    cidr => sub { pick(qw(10.0.0.0/8 10.1.0.0/16 10.0.2.0/23 192.168.1.0/24 192.168.0.128/25 2001:db8::/32)) },
    jsonb => sub { json(2) },
);

my @FLOATS = qw(0 -0 1 -1 0.5 -0.5 1.5 2.5 -2.5 0.1 NaN Infinity -Infinity 32767.5 -32768.5 16777216 16777217
  2147483647.5 2147483648 -2147483648.5 9223372036854775807 -9223372036854775808 3.4028235e38 -3.4028235e38
  1.17549435e-38 1e-45 1e10 1e-10 1e22 90 180 360 1.5707963267948966 3.141592653589793);
my @TIMESTAMPS = (qw(infinity -infinity), '4714-11-24 00:00:00+00 BC', '294276-12-31 23:59:59.999999+00',
    '0001-12-31 23:59:59.999999+00 BC', '0101-03-01 12:00+00 BC', '1001-01-01 00:00+00 BC', '200000-06-15 12:00+00');
my @INTERVALS = ('0', '1 microsecond', '-1 microsecond', '1 day', '24 hours', '1 month', '30 days', '720 hours',
    '1 year', '-1 month', '1 month -30 days', '-1 day 25 hours', '-13 months -1 day -00:00:01.5',
    '2147483647 months', '-2147483647 months', '2147483647 days', '-2147483648 days', '2562047788 hours',
    '-2562047788 hours', '290000 years');

# A list, or a function for values that are made anew.
my %EDGES = (
    int2 => [qw(0 1 -1 2 15 16 127 128 255 256 181 182 32767 -32767 -32768)],
    int4 => [qw(0 1 -1 2 31 32 33 63 64 32767 32768 -32768 -32769 65536 46341 16777217 2147483647 -2147483647
      -2147483648)],
    int8 => [qw(0 1 -1 2 2147483647 2147483648 -2147483648 -2147483649 4294967296 3037000500 9007199254740993
      1000000000000000000 4611686018427387904 9223372036854775807 -9223372036854775807 -9223372036854775808)],
    float4 => \@FLOATS,
    float8 => [ @FLOATS, qw(1.7976931348623157e308 -1.7976931348623157e308 2.2250738585072014e-308 5e-324 1e155 1e-162
      9007199254740992 0.49999999999999994 1.0000000000000002 0.9999999999999999 709.78 709.79 -745.1 -745.2
      1710054000 9224318015999 -210866803200) ],
    numeric => [ qw(0 0.000 1 1.0 1.00 -1 0.5 -0.5 1.5 2.5 0.05 0.0001 0.00009999 9999 10000 9999.9999 99999999
      NaN Infinity -Infinity 32767.5 2147483647.5 -2147483648.49 9223372036854775807 9223372036854775807.5
      -9223372036854775808 18446744073709551616
      170141183460469231731687303715884105727 -170141183460469231731687303715884105728
      1e18 1e19 1e37 1e38 1e39 1e100 1e-18 1e-20 1e-37 1e-40 1e-70 0.33333333333333333333), '9' x 38, '0.' . '9' x 38,
      (sub { pick('', '-') . digits(between(1, 22)) . '.' . digits(between(1, 20)) }) x 12 ],
    date => [ qw(infinity -infinity 294276-12-31 294277-01-01 5874897-12-31), '4714-11-24 BC', '0001-12-31 BC',
      '0101-03-01 BC', @SPECIAL_DAYS ],
    time => [qw(00:00 00:00:00.000001 11:59:59.5 12:00 23:59:59.999999 24:00)],
    timestamp => [ @TIMESTAMPS, (\&special_moment) x 24 ],
    timestamptz => [ @TIMESTAMPS, (sub { special_moment() . '+00' }) x 24 ],
    interval => \@INTERVALS,
    text => [ '', '', ' ', 'a ', ' a', '  a  b ', "a\tb", "a\nb", "\n", '%', '_', '\\', 'a%c', "it's", ',',
      ',,a,', '.*', qw(é É ß ẞ ÿ µ ª İ ı ſ K Å ǅ ŉ ﬁ Σ ς ΟΔΟΣ ΣΑΣ. Ⱥ ɐ Привет 日本語 a😀c 𐐀 ٣
        +7 -0 1_000 0x1F 1.5 1e3 true t yes OFF tru .5 5. . 1e-400 1e39 NaN -inf 0.1234567890123456789
        16777217 32768 2147483647 2147483648 -2147483648 9223372036854775807 -9223372036854775808
        9223372036854775808 abcdefgh abcdefgi),
      ' 12 ', '- 1', "e\x{301}", "I\x{307}", "\x{a0}", "\x{2003}", 'a' x 126, 'a' x 127, 'é' x 100, 'Ab' x 150,
      'abc ' x 700, sub { hex_digits(2400) } ],    # the last two are compressed, and moved out of line
    uuid => [ '0' x 32, 'f' x 32, '8' . '0' x 31, '7' . 'f' x 31, '0' x 16 . '8' . '0' x 15, '0' x 31 . '1' ],
    bytea => [ qw(\x \x00 \x0000 \xff \x80 \x7f \x5c \x25), '\x' . '61' x 127, '\x' . '00' x 2400 ],
    inet => [qw(0.0.0.0 0.0.0.0/0 255.255.255.255 255.255.255.255/1 10.0.0.0/8 10.0.0.1/8 10.0.0.0/7 128.0.0.0/1 ::
      ::/0 ::1 ::ffff:10.0.0.1 a00::/8 ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff 2001:db8::1/64 2001:db8::1/65)],
    cidr => [qw(0.0.0.0/0 10.0.0.0/7 10.0.0.1/32 128.0.0.0/1 ::/0 ::1/128 2001:db8::/65)],
    jsonb => [ qw({} [] null true 0 1.0 1.50 -0.5 1e30 1e-30 1e50 2147483648 "" "a" "12" [[]] [[1,2],[3]]
      ["a","a",1] [null] {"a":null} {"a":{}} {"a":[]} {"":1} {"a":1.0} {"a":"\"\n\u00e9"}
      {"a":{"b":{"c":[1,{"a":2}]}}} {"0":1} [{"a":1},{"b":2}]),
      '[' . join(',', 0 .. 70) . ']', '{' . join(',', map { qq("k$_":"$_") } 1 .. 40) . ',"tags":1}',
      '[' x 20 . '1' . ']' x 20, '{"a":"' . 'x' x 2400 . '"}' ],
);

for my $element (qw(int4 int8 numeric text)) {
    $ORDINARY{"$element\[]"} = sub { array_text(several(0, 4, $element eq 'text' ? \&word : $ORDINARY{$element})) };
    $EDGES{"$element\[]"} = [
        qw({} {NULL} {1,NULL,2} {1,1} {{1,2},{3,4}} {{1,NULL},{NULL,0}} [0:2]={0,1,2} [-3:-2]={5,1}),
        array_text(1 .. 40), array_text((1) x 600),
        (sub { array_text(several(1, 3, sub { edge_value($element) })) }) x 4 ];
}
$_->{bpchar} = $_->{text} for \%ORDINARY, \%EDGES;

# Adds the values that only some versions of PostgreSQL have.
sub admit_version {
    push @INTERVALS, qw(infinity -infinity) if $_[0] >= 170000;
    return;
}

sub ordinary_value { return $ORDINARY{ $_[0] }->() }

sub edge_value {
    my $edges = $EDGES{ $_[0] } or return ordinary_value($_[0]);
    my $value = pick(@$edges);
    return ref $value ? $value->() : $value;
}

1;
