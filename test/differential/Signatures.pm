# The operators, functions and forms of which random expressions are made. To test another, add a line.
#
#   result: SQL     a signature; in the SQL,
#   {type}          is an expression of that type,
#   {#kind}         is a literal from Literals.pm, and
#   {a, b, c}       is one of those pieces of SQL.
#   for T in ...    repeats the lines that follow, up to a blank one, with each type for T. So does "for U".
package Signatures;

use strict;
use warnings;
use Random;

# The types that a whole expression may have: those that a device can compare.
our @SCALARS = qw(bool int2 int4 int8 float4 float8 numeric date time timestamp timestamptz interval text bpchar uuid
  mood bytea inet);

# Types that can be compared with each other.
our @MIXABLE = ([qw(int2 int4 int8)], [qw(float4 float8)], [qw(int4 numeric)], [qw(text bpchar)]);

my $COMPARE = '{=, <>, <, <=, >, >=}';

my $TABLE = <<"END";
bool: {bool} AND {bool}
bool: {bool} OR {bool}
bool: {bool} {AND, OR} {bool} {AND, OR} {bool}
bool: NOT {bool}
bool: {bool} IS {TRUE, NOT TRUE, FALSE, NOT FALSE, UNKNOWN, NOT UNKNOWN}

for T in @SCALARS
bool: {T} $COMPARE {T}
bool: {T} {=, <>} {T}
bool: {T} IS {NULL, NOT NULL}
bool: {T} IS {DISTINCT, NOT DISTINCT} FROM {T}
bool: {T} {BETWEEN, NOT BETWEEN, BETWEEN SYMMETRIC} {T} AND {T}
bool: {T} {IN, NOT IN} ({#list T})
bool: {T} {IN, NOT IN} ({T}, {T})
bool: {T} $COMPARE {ANY, ALL} ({#array T})
T: CASE WHEN {bool} THEN {T} ELSE {T} END
T: {COALESCE, NULLIF}({T}, {T})
T: {GREATEST, LEAST}({T}, {T})

for T in int4 numeric float8 text timestamptz
T: CASE WHEN {bool} THEN {T} WHEN {bool} THEN {T} END
T: {COALESCE, GREATEST, LEAST}({T}, {T}, {T})
for U in int2 date text mood
T: CASE {U} WHEN {U} THEN {T} WHEN {U} THEN {T} ELSE {T} END
bool: ({U}, {T}) {=, <>, <, <=, >, >=, IS DISTINCT FROM} ({U}, {T})

for T in int2 int4 int8 float4 float8 numeric
T: {T} {+, -} {T}
T: {T} * {T}
T: {T} / {T}
T: {-, +, @, abs}({T})
for U in int2 int4 int8 float4 float8 numeric
T: {U}::T
bool: {T} $COMPARE {U}
bool: {T} $COMPARE {U}
bool: {T}::U $COMPARE {U}
bool: {T} {= ANY, <> ALL} ({#array U})

for T in int2 int4 int8
T: {T} % {T}
T: mod({T}, {T})
T: {T} {&, |, #} {T}
T: ~ {T}
T: {T} {<<, >>} {#shift}
T: {T} {<<, >>} {int4}
T: {T}::text::T
T: {text}::T
text: {T}::text
int8: {int8} {+, -, *, /} {T}
int8: {T} {+, -, *, /} {int8}

int4: {int2} {+, -, *, /} {int4}
int4: {int4} {+, -, *, /} {int2}
int4: {bool}::int4
bool: {int4}::bool
float8: {float4} {+, -, *, /} {float8}
float8: {float8} {+, -, *, /} {float4}
numeric: {numeric} % {numeric}
numeric: {mod, div}({numeric}, {numeric})
numeric: {round, trunc}({numeric}, {#scale})
numeric: {round, trunc}({numeric}, {int2} % 9)
numeric: {numeric}::numeric({#precision})
numeric: trim_scale({numeric})
numeric: {sqrt, ln, log}(abs({numeric}))
numeric: {sqrt, ln, log, exp}({numeric} % 50)
numeric: {power, log}({numeric} % 1000, {numeric} % 9)
numeric: {numeric} ^ {2, 3, 0.5, -1, 0}
text: {numeric}::text
text: ({numeric} {+, *, /, %} {numeric})::text
text: {bool}::text
bool: {text}::bool
for T in float4 float8 numeric
T: {text}::T
T: {numeric}::text::T

for T in float8 numeric
T: {sign, round, trunc, ceil, ceiling, floor}({T})

float8: {sqrt, cbrt, exp, ln, log, log10}({float8})
float8: {sqrt, ln, log}(abs({float8}))
float8: power({float8}, {float8})
float8: {float8} ^ {2, 3, 0.5, -1, 0}
float8: {sin, cos, tan, cot, atan}({float8})
float8: {sind, cosd, tand, cotd, atand, sinh, cosh, tanh}({float8})
float8: {asin, acos, asind, acosd}({float8})
float8: {asin, acos, asind, acosd}({sin, cos}({float8}))
float8: {atan2, atan2d}({float8}, {float8})
float8: {radians, degrees}({float8})
bool: 6371 * acos(sin(radians({float8})) * 0.6 + cos(radians({float8})) * 0.8 * cos(radians({float8}))) < {500, 9000}

for T in date timestamp timestamptz
timestamp: {T}::timestamp
timestamptz: {T}::timestamptz
date: {T}::date
bool: isfinite({T})
bool: extract(year FROM {T}) $COMPARE {#year}
bool: {#year} $COMPARE date_part('year', {T})
bool: extract({decade, century, millennium, isoyear} FROM {T}) $COMPARE {202, 200, 21, 20, 3, 2, 1, 0, -1, 2024}
bool: extract(year FROM {T}) {BETWEEN, NOT BETWEEN} {#year} AND {#year}
for U in date timestamp timestamptz
bool: {T} $COMPARE {U}
bool: {T}::date $COMPARE {U}

for T in timestamp timestamptz
T: {T} {+, -} {interval}
T: {interval} + {T}
T: {T}::T({#count})
T: date_trunc({#unit}, {T})
T: date_bin({#stride}, {T}, {T})
T: date_bin({interval}, {T}, {T})
interval: {T} - {T}
time: {T}::time
numeric: extract({#field} FROM {T})
float8: date_part({#field}, {T})

date: {date} {+, -} {int4}
date: {int4} + {date}
int4: {date} - {date}
timestamp: {date} {+, -} {interval}
timestamp: {date} + {time}
timestamp: {timestamptz} AT TIME ZONE {#zone}
timestamptz: {timestamp} AT TIME ZONE {#zone}
timestamp: {timestamptz} AT TIME ZONE {#offset}
timestamptz: {timestamp} AT TIME ZONE {#offset}
timestamptz: date_trunc({#unit}, {date})
timestamptz: date_trunc({#unit}, {timestamptz}, {#zone})
timestamptz: to_timestamp({float8})
timestamptz: to_timestamp({int8})
time: {time} {+, -} {interval}
time: {interval}::time
time: {time}::time({#count})
interval: {time} - {time}
interval: {time}::interval
interval: {interval} {+, -} {interval}
interval: - {interval}
interval: {interval} {*, /} {float8}
interval: {int4} * {interval}
interval: date_trunc({#unit}, {interval})
numeric: extract({#date_field} FROM {date})
numeric: extract({#time_field} FROM {time})
numeric: extract({#interval_field} FROM {interval})
float8: date_part({#date_field}, {date})
float8: date_part({#time_field}, {time})
float8: date_part({#interval_field}, {interval})

for T in text text text bpchar
bool: {T} {LIKE, NOT LIKE} {#like}
bool: {T} {ILIKE, NOT ILIKE} {#like}
bool: {T} {LIKE, ILIKE, NOT LIKE, NOT ILIKE} {ANY, ALL} ({#likes})
bool: {T} {~, !~} {#regex}
bool: {T} {~*, !~*} {#regex}
bool: {T} {SIMILAR TO, NOT SIMILAR TO} {#similar}
bool: {T} COLLATE "C" $COMPARE {T}
int4: {length, char_length, octet_length}({T})

bool: {text} {~, ~*} ANY ({#regexes})
bool: {text} {LIKE, ILIKE} {#like} ESCAPE {'', 'a', '#'}
bool: {lower, upper}({text}) LIKE {lower, upper}({#like})
bool: regexp_like({text}, {#regex})
bool: regexp_like({text}, {#regex}, {'i', 'c', 'n', 'm', 's', 'ix', 'ic', 'q'})
bool: {text} {LIKE, ILIKE, NOT LIKE} {text}
bool: {text} {LIKE, ILIKE} ('%' || {text} || '%')
bool: starts_with({text}, {#fragment})
bool: {text} ^@ {text}
bool: {text} {~<~, ~<=~, ~>~, ~>=~} {text}
text: regexp_replace({text}, {#regex}, {#replacement})
text: regexp_replace({text}, {#regex}, {#replacement}, {'g', 'gi', 'gn', 'i'})
text: {substring, regexp_substr}({text}, {#regex})
text: lower({text})
text: upper({text})
text: {text} || {text}
text: {text} || {int4}
text: concat({text}, {text})
text: concat({int8}, {text}, {numeric})
text: replace({text}, {#fragment}, {text})
text: replace({text}, {text}, {#separator})
text: substring({text} FROM {#small} FOR {#count})
text: substr({text}, {int4}, {int4})
text: {substr, left, right}({text}, {#small})
text: {substring, left, right}({text}, {int4})
text: {btrim, ltrim, rtrim}({text})
text: {btrim, ltrim, rtrim}({text}, {#characters})
text: trim({BOTH, LEADING, TRAILING} {text} FROM {text})
text: split_part({text}, {#separator}, {#small})
text: split_part({text}, {text}, {int4})
text: {bpchar}::text
text: {mood}::text
mood: {mood}::text::mood
text: md5({text})
text: concat_ws({text}, {text}, {int4}, {mood})
text: {uuid}::text
uuid: {upper, lower}({uuid}::text)::uuid
text: {date}::text
date: {date}::text::date
text: to_char({timestamp}, {#time_format})
text: to_char({timestamptz}, {#time_format})
interval: age({timestamp}, {timestamp})
interval: age({timestamptz}, {timestamptz})
int4: width_bucket({float8}, {float8}, {float8}, {int2})
int4: width_bucket({numeric}, {numeric}, {numeric}, {int2})
int4: width_bucket({int2}::{float8, numeric}, {#small}, 100, {#length})
int4: jsonb_array_length({jsonb})
bool: md5({text}) < '8'
text: {text}::varchar({#length})
bpchar: {text}::char({#length})
bpchar: {text}::bpchar
int4: position({#fragment} IN {text})
int4: strpos({text}, {text})

int4: {length, octet_length}({bytea})
int4: position({bytea} IN {bytea})
bytea: {bytea} || {bytea}
bytea: substr({bytea}, {#small}, {#count})
bytea: substr({bytea}, {int4})
for T in inet cidr
for U in inet cidr
bool: {T} {<<, <<=, >>, >>=, &&} {U}
bool: {T} $COMPARE {U}

for T in int4 int8 numeric text
bool: {T} {= ANY, = ANY, <> ALL, <> ANY, = ALL, < ANY, >= ALL} ({T[]})
bool: {T[]} {@>, <@, &&} {T[]}
bool: {T[]} IS {NULL, NOT NULL}
T: ({T[]})[{#small}]
T: ({T[]})[{int4}]
int4: cardinality({T[]})
int4: array_length({T[]}, {0, 1, 1, 2, 3})

jsonb: {jsonb} -> {#key}
jsonb: {jsonb} -> {#small}
jsonb: {jsonb} #> {#path}
jsonb: ({jsonb})[{#key}]
jsonb: ({jsonb})[{#small}]
jsonb: ({jsonb})[{#key}][{#small}]
jsonb: jsonb_extract_path({jsonb}, {#key}, {#key})
text: jsonb_extract_path_text({jsonb}, {#key})
text: jsonb_typeof({jsonb})
bool: {jsonb} {=, <>} {jsonb}
bool: {jsonb} = {#json}
text: {jsonb} ->> {#key}
text: {jsonb} ->> {#small}
text: {jsonb} ->> {text}
text: {jsonb} #>> {#path}
bool: {jsonb} ? {#key}
bool: {jsonb} ? {text}
bool: {jsonb} {?|, ?&} {#keys}
bool: {jsonb} @> {#json}
bool: {jsonb} {@>, <@} {jsonb}
bool: {jsonb} IS {NULL, NOT NULL}
for T in bool int2 int4 int8 float4 float8 numeric
T: ({jsonb} {->, ->>} {#key})::T
END

# By result type, a list for each line of the table, with the SQL of that line's signatures.
my %LINES;
{
    my %types;
    for my $line (split /\n/, $TABLE) {
        if ($line eq '') {
            %types = ();
        } elsif ($line =~ /^for ([TU]) in (.*)/) {
            $types{$1} = [ split ' ', $2 ];
        } else {
            my @signatures = $line;
            for my $variable (sort keys %types) {
                @signatures =
                  map { my $form = $_; map { $form =~ s/\b$variable\b/$_/gr } @{ $types{$variable} } } @signatures;
            }
            my %by_result;
            /^(\S+): (.*)/ and push @{ $by_result{$1} }, $2 for @signatures;
            push @{ $LINES{$_} }, $by_result{$_} for keys %by_result;
        }
    }
}

# The SQL of a random signature with this result, if there is any. Each line is equally likely.
sub returning {
    my $lines = $LINES{ $_[0] } or return;
    return pick(@{ pick(@$lines) });
}

1;
