# Random trees of joins, subqueries, groups, windows, set operations and sorts, their SQL, and the smaller trees to try when one
# fails. A tree is never changed.
#
# Every relation has the same columns, so that any can stand in for any other: a small number n, the keys a and b, and
# an amount x. Nothing done to them depends on the order of rows, or on which of some equal values stands for them all.
package Relation;

use strict;
use warnings;
use List::Util 'min';
use Random;

# Of rows in any relation, and of pairs that a join compares, even if all keys are equal.
my $MOST_WORK = 300_000;

# The tables that support.sql makes from "cases", and the most rows that each has.
my %TABLES = (
    cases => sub { $_[0] },
    cases_parted => sub { $_[0] },
    cases_skewed => sub { 2 * $_[0] },
    cases_few => sub { 12 },
    cases_none => sub { 0 },
);

# In a form, <L> and <R> are the inputs, and any other name in angle brackets is one of these at random.
my %PHRASES = (
    column => [qw(n a b x)],
    side => [qw(l r)],
    equal => [ ('l.a = r.a') x 4, 'l.b = r.b', 'l.a = r.a AND l.b = r.b', 'l.n = r.n', 'l.n % 7 = r.n % 5' ],
    match => [ ('<equal>') x 6, ('<equal> AND <further>') x 3, 'l.a IS NOT DISTINCT FROM r.a', 'l.a = r.a OR l.n = r.n', 'l.a < r.a' ],
    further => [ 'l.x < r.x', 'l.n <> r.n', 'l.b <> r.b', '(l.n + r.n) % 3 = 0', '<test>' ],
    test => [ '<side>.<column> IS NULL', '<side>.<column> IS NOT NULL', '<side>.n % 3 <> 1', 'coalesce(<side>.x, 1) > 0' ],
    where => [ '', '', '', 'WHERE <test>', 'WHERE <further>' ],
    pair => ['(coalesce(l.n, 7) * 31 + coalesce(r.n, 11)) % 1009, <side>.a, coalesce(l.b, r.b), <side>.x'],
    outer => [qw(LEFT LEFT RIGHT)],
    not => [ '', 'NOT' ],
    subquery => [
        ('<not> EXISTS (SELECT FROM <R> r WHERE <match>)') x 3,
        ('l.a <not> IN (SELECT a FROM <R> r)') x 2,
        'l.a <not> IN (SELECT a FROM <R> r WHERE a IS NOT NULL)',
        'l.a <not> IN (SELECT a FROM <R> r WHERE r.b = l.b)',
        '(l.a, l.b) <not> IN (SELECT a, b FROM <R> r)',
        'l.x <compare> <quantifier> (SELECT x FROM <R> r)',
        'l.x <compare> (SELECT <amount> FROM <R> r)',
        'l.x <compare> (SELECT <amount> FROM <R> r WHERE <match>)',
        '(SELECT <count> FROM <R> r WHERE <match>) <compare> l.n % 3',
    ],
    compare => [qw(< >= = <>)],
    quantifier => [qw(ANY ALL)],
    count => [ ('count(*)') x 3, 'count(r.x)', 'count(DISTINCT r.<column>)', 'count(*) FILTER (WHERE r.n % 2 = 0)' ],
    amount => [ ('sum(r.x)') x 2, 'min(r.x)', 'max(r.x)', 'sum(DISTINCT r.x)', 'max(r.x) - min(r.x)' ],
    having => [ '', '', 'HAVING <count> > 1', 'HAVING <amount> > 0' ],
    set => [ ('UNION ALL') x 4, 'UNION', 'INTERSECT', 'EXCEPT', 'INTERSECT ALL', 'EXCEPT ALL' ],
    direction => [ '', '', 'DESC', 'NULLS FIRST', 'DESC NULLS LAST' ],
    order => ['ORDER BY <column> <direction>, <column> <direction>, n, a, b, x'],
    number => [ 0, 1, 1, 3, 10, 10, 50 ],
    partition => [ '', 'PARTITION BY a', 'PARTITION BY b, a', 'PARTITION BY n % 3' ],
    tied => ['<partition> ORDER BY <column> <direction>'],
    untied => ['<partition> <order>'],
    ranking => [ 'rank()', 'dense_rank()', 'count(r.<column>)' ],
    start => [ 'UNBOUNDED PRECEDING', '<number> PRECEDING', 'CURRENT ROW' ],
    end => [ 'CURRENT ROW', '<number> FOLLOWING', 'UNBOUNDED FOLLOWING' ],
    frame => [
        ('BETWEEN <start> AND <end> <exclusion>') x 3, 'BETWEEN <number> PRECEDING AND <number> PRECEDING <exclusion>',
        'BETWEEN <number> FOLLOWING AND <number> FOLLOWING <exclusion>' ],
    exclusion => [ '', '', '', 'EXCLUDE CURRENT ROW', 'EXCLUDE GROUP', 'EXCLUDE TIES' ],
    window => [ '<partition>', '<tied>', '<tied> GROUPS <frame>', '<partition> ORDER BY n <direction> RANGE <frame>', '<untied> ROWS <frame>' ],
    total => [qw(sum min max)],
    tally => [ 'count(*)', 'count(x)', 'bit_xor(n)', 'bit_or(n)', 'count(*) FILTER (WHERE n % 2 = 0)' ],
    placed => [
        'lag(x, n::int % 4) OVER (<untied>)', 'lead(x, <number>, x) OVER (<untied>)', 'first_value(x) OVER (<untied> ROWS <frame>)',
        'last_value(x) OVER (<untied> ROWS <frame>)', 'nth_value(x, 1 + <number>) OVER (<untied> ROWS <frame>)' ],
    sets => [ 'ROLLUP (a, b)', 'CUBE (a, b)', 'GROUPING SETS (a, (b, a), ())', 'a, ROLLUP (b)' ],
    ordered => [ 'percentile_disc(0.<number>)', 'mode()' ],
    statistic => [
        'round(<spread>(n))::int8', 'percentile_cont(0.<number>) WITHIN GROUP (ORDER BY n <direction>)::int8', 'bit_and(n)',
        'hashtext(string_agg(n::text, $$-$$ ORDER BY n <direction>)) % 1009', 'cardinality(array_agg(DISTINCT <column>))::int8',
        'count(DISTINCT (a, b))', 'round(regr_sxy(n, n % 8) * count(n))::int8' ],
    spread => [qw(variance var_pop stddev stddev_pop)],
    call => [ 'gcd(n, 12)', 'CASE WHEN n % 5 > 0 THEN lcm(3, 60 / (n % 5)) END', 'num_nulls(a, b, x)::int8' ],
);

my $PAIRS = sub { $_[0] * $_[1] + $_[0] + $_[1] };
my $LEFT = sub { $_[0] };

# Each form, and the most rows that it makes of its inputs' rows.
my @FORMS = (
    ([ 'SELECT <pair> FROM <L> l JOIN <R> r ON <match> <where>', $PAIRS ]) x 4,
    ([ 'SELECT <pair> FROM <L> l <outer> JOIN <R> r ON <match> <where>', $PAIRS ]) x 3,
    [ 'SELECT <pair> FROM <L> l FULL JOIN <R> r ON <equal> <where>', $PAIRS ],
    [ 'SELECT <pair> FROM <L> l FULL JOIN <R> r ON <equal> AND <further>', $PAIRS ],
    [ 'SELECT <pair> FROM <L> l CROSS JOIN <R> r <where>', $PAIRS ],
    [ 'SELECT <pair> FROM <L> l LEFT JOIN LATERAL (SELECT * FROM <R> r WHERE <match> <order> LIMIT 2) r ON true', sub { 2 * $_[0] } ],
    [ 'WITH w AS <L> SELECT <pair> FROM w l JOIN w r ON <match> <where>', sub { $_[0]**2 } ],
    ([ 'SELECT * FROM <L> l WHERE <subquery>', $LEFT ]) x 4,
    [ 'SELECT * FROM <L> l WHERE l.n % 4 = 0 OR <subquery>', $LEFT ],
    [ 'SELECT 3 * n + CASE <subquery> WHEN true THEN 1 WHEN false THEN 2 ELSE 0 END, a, b, x FROM <L> l', $LEFT ],
    [ 'SELECT n + (SELECT <count> FROM <R> r WHERE <match>), a, b, x FROM <L> l', $LEFT ],
    [ 'SELECT n, a, b, (SELECT <amount> FROM <R> r WHERE <match>) FROM <L> l', $LEFT ],
    ([ 'SELECT <count>, a, b, <amount> FROM <L> r GROUP BY a, b <having>', $LEFT ]) x 2,
    ([ 'SELECT <count> + <count>, a, <no b>, <amount> FROM <L> r GROUP BY a <having>', $LEFT ]) x 3,
    [ 'SELECT n % 5, <no a>, b, <amount> FROM <L> r GROUP BY n % 5, b <having>', $LEFT ],
    [ 'SELECT <count>, <no a>, <no b>, <amount> FROM <L> r <having>', sub { 1 } ],
    [ 'SELECT DISTINCT n % 3, a, b, x FROM <L> l', $LEFT ],
    [ 'SELECT DISTINCT ON (n % 9) * FROM <L> l ORDER BY n % 9, n <direction>, a, b, x', $LEFT ],
    ([ 'SELECT <ranking> OVER (<tied>), a, b, <total>(x) OVER (<window>) FROM <L> r', $LEFT ]) x 2,
    [ 'SELECT <tally> OVER (<window>), a, b, x FROM <L> r', $LEFT ],
    [ 'SELECT 100 * ntile(1 + <number>) OVER w + row_number() OVER w, a, b, x FROM <L> r WINDOW w AS (<untied>)', $LEFT ],
    [ 'SELECT (1e6 * percent_rank() OVER w + 1e3 * cume_dist() OVER w)::int8, a, b, x FROM <L> r WINDOW w AS (<tied>)', $LEFT ],
    [ 'SELECT n, a, b, <placed> FROM <L> r', $LEFT ],
    [ 'SELECT n, a, b, x FROM (SELECT *, <ranking> OVER (<tied>) place FROM <L> r) l WHERE place <= 1 + <number>', $LEFT ],
    ([ 'SELECT 4 * <count> + grouping(a, b), a, b, <amount> FROM <L> r GROUP BY <sets> <having>', sub { 3 * $_[0] + 1 } ]) x 2,
    ([ 'SELECT <statistic>, a, <no b>, <ordered> WITHIN GROUP (ORDER BY x <direction>) FROM <L> r GROUP BY a', $LEFT ]) x 2,
    [ 'SELECT <call>, a, b, x FROM <L> l WHERE <call> IS DISTINCT FROM 3', $LEFT ],
    [ 'SELECT n + i, e, b, x FROM <L> l, unnest(ARRAY[a, NULL]) WITH ORDINALITY u (e, i)', sub { 2 * $_[0] } ],
    [ 'SELECT n + generate_series(1, n % 3), a, b, x FROM <L> l', sub { 2 * $_[0] } ],
    [ 'SELECT * FROM <L> l ORDER BY <column> <direction> FETCH FIRST <number> ROWS WITH TIES', $LEFT ],
    ([ 'SELECT * FROM <L> l <set> SELECT * FROM <R> r', sub { $_[0] + $_[1] } ]) x 3,
    ([ 'SELECT * FROM <L> l <order> LIMIT <number> OFFSET <number>', sub { min($_[0], 50) } ]) x 2,
);

sub _worded {
    my ($form) = @_;
    1 while $form =~ s/<([a-z]+)>/pick(@{ $PHRASES{$1} })/e;
    return $form;
}

# An ORDER BY clause that leaves only equal rows tied.
sub order { return _worded('<order>') }

# A scan chooses, for each of its columns and its condition, one of the trial's two expressions.
sub _scan {
    my ($rows) = @_;
    my $table = pick((qw(cases cases_skewed cases_few)) x 4, (qw(cases_parted)) x 2, 'cases_none');
    my %chosen = map { $_ => pick(0, 0, 1) } qw(a b x where);
    my $form = "SELECT id::int8, <a$chosen{a}>, <b$chosen{b}>, <x$chosen{x}> FROM $table";
    $form .= " WHERE <where$chosen{where}>" if chance(0.3);
    return bless { form => $form, inputs => [], most => $TABLES{$table}->($rows) };
}

# A tree of at most that depth, over tables that are made from so many rows.
sub random {
    my ($rows, $depth) = @_;
    return _scan($rows) if $depth == 0;
    my ($form, $most) = @{ pick(@FORMS) };
    $form = _worded($form);
    my @inputs = (random($rows, $depth - 1), $form =~ /<R>/ ? random($rows, between(0, $depth - 1)) : ());
    @inputs = reverse @inputs if chance(0.3);
    my @sizes = map { $_->{most} } @inputs;
    my $self = bless { form => $form, inputs => \@inputs, most => $most->(@sizes) };
    # A subquery may run again for each row, with all that is below it.
    $self->{work} = (@inputs == 2 ? ($sizes[0] + 1) * _work($inputs[1]) : 0) + _work($inputs[0]) + $self->{most};
    return $self->{work} <= $MOST_WORK ? $self : $inputs[0];
}

sub _work { return $_[0]{work} // $_[0]{most} }

# $words has the SQL for the rest of the names in angle brackets: a0, a1, "no a" and so on.
sub sql {
    my ($self, $words) = @_;
    my %words = %$words;
    @words{qw(L R)} = map { '(' . $_->sql($words) . ')' } @{ $self->{inputs} };
    my $select = $self->{form} =~ s/<([a-zLR][a-z0-9 ]*)>/$words{$1}/gr;
    return "SELECT * FROM ($select) t (n, a, b, x)";
}

sub forms { return ($_[0]{form}, map { $_->forms } @{ $_[0]{inputs} }) }

# Sums and differences can be equal and yet differ in scale, even where no two amounts do.
sub reads_sums { return scalar grep { /sum\(|\) - min\(/ } map { $_->forms } @{ $_[0]{inputs} } }

# Smaller trees: with an input in the place of the whole, or of a part.
sub simplifications {
    my ($self) = @_;
    my @inputs = @{ $self->{inputs} };
    my @trees = @inputs;
    for my $index (0 .. $#inputs) {
        for my $smaller ($inputs[$index]->simplifications) {
            push @trees, bless { %$self, inputs => [@inputs] };
            $trees[-1]{inputs}[$index] = $smaller;
        }
    }
    return @trees;
}

1;
