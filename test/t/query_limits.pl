# Every count and size that a whole query controls: at its limit the device runs it, and one past it and at ten times it
# PostgreSQL does, with stock's answer and a reason that names the limit. Memory and time are capped.
use strict;
use warnings;
use Cluster;
use Test::More;
use WholeQuery;

my $cluster = Cluster->new(jit => 'off', shared_buffers => '256MB');
$cluster->start;

sub joined { my ($glue, $count, $item) = @_; return join $glue, map { $item->($_) } 1 .. $count }
sub list { return joined(', ', @_) }

$cluster->query(q{
    CREATE EXTENSION pg_gpu;
    CREATE TABLE t AS SELECT id, id % 7 AS k, id::numeric AS n FROM generate_series(1, 300) id;
    CREATE TABLE wide AS SELECT } . list(650, sub { "id % 5 AS c$_[0]" }) . q{ FROM generate_series(1, 50) id;
    CREATE TABLE large AS SELECT id, id % 2 AS parity FROM generate_series(1, 50000) id;
    VACUUM ANALYZE});

my $session = $cluster->session;
my $backend = $session->query(q{SET statement_timeout = '60s'; SET pg_gpu.force = on; SELECT pg_backend_pid()});
system('prlimit', "--pid=$backend", '--data=' . 2 * 1024**3) == 0 or die 'prlimit failed';

sub reason { return $session->query("SELECT reason FROM gpu_explain(\$q\$$_[0]\$q\$) WHERE clause = '(whole query)'") }

sub has_limit {
    my ($name, $limit, $reason, $make) = @_;
    same_rows_ok($session, $make->($_), "$_ $name") for $limit, $limit + 1, 10 * $limit;
    is(course($session, $make->($limit)), 'whole', "$limit $name run on the device") or diag reason($make->($limit));
    for my $count ($limit + 1, 10 * $limit) {
        isnt(course($session, $make->($count)), 'whole', "$count $name do not");
        like(reason($make->($count)), $reason, "$count $name: gpu_explain names the limit");
    }
    return;
}

sub columns { return list($_[0], sub { "c$_[0]" }) }

has_limit('keys of a grouping', 16, qr/16 keys/, sub { 'SELECT count(*) FROM wide GROUP BY ' . columns($_[0]) });
has_limit('keys of a sort', 16, qr/16 keys/, sub { 'SELECT c1 FROM wide ORDER BY ' . columns($_[0]) . ' LIMIT 3' });
has_limit('columns', 64, qr/64 columns|256 clauses/, sub { 'SELECT count(*) FROM wide WHERE ' . joined(' AND ', $_[0], sub { "c$_[0] > 1" }) });
has_limit('results of a grouping', 64, qr/64 columns|256 keys/, sub { 'SELECT ' . list($_[0], sub { "sum(n + $_[0])" }) . ' FROM t' });
has_limit('clauses', 256, qr/256 clauses/, sub { 'SELECT count(*) FROM t WHERE ' . joined(' AND ', $_[0], sub { 'id <> ' . 3 * $_[0] }) });
has_limit('levels in an aggregate', 100, qr/[15]00 levels/, sub { 'SELECT sum(id' . ' + 1' x ($_[0] - 1) . ') FROM t' });
# The union is a step, and the count is two.
has_limit('scans', 253, qr/256 steps|500 levels/,
    sub { 'SELECT count(*) FROM (' . joined(' UNION ALL ', $_[0], sub { "(SELECT FROM t WHERE id > $_[0] OFFSET 0)" }) . ') u' });

has_limit('inputs of a host call', 16, qr/16 values/, sub { 'SELECT count(*) FROM wide GROUP BY num_nulls(' . columns($_[0] > 100 ? 100 : $_[0]) . ')' });
has_limit('keys of a window', 16, qr/16 keys/, sub { 'SELECT count(*) OVER (PARTITION BY ' . columns($_[0]) . ') FROM wide' });
has_limit('bytes of a pattern of to_char', 200, qr/200 bytes/,
    sub { q{SELECT count(*) FROM t GROUP BY to_char(date '2024-01-01' + id, 'MM} . '-' x ($_[0] - 2) . q{')} });
$cluster->query("CREATE TABLE group_$_ AS SELECT generate_series(1, $_) id; ANALYZE group_$_") for 1000, 1001, 10000;
has_limit('rows of an assembled aggregate', 1000, qr/1000 rows/, sub { "SELECT array_agg(id ORDER BY id DESC) FROM group_$_[0]" });

my $LONG_LIST = 'SELECT count(*) FROM t WHERE id IN (' . list(250001, sub { 3 * $_[0] }) . ')';
same_rows_ok($session, $LONG_LIST, 'a statement that is too large to plan twice');
like(reason($LONG_LIST), qr/250000 constants/, 'and gpu_explain says so');

# The keys of a join that are past the limit are compared for each pair instead.
for my $keys (16, 17, 30) {
    my $join = 'SELECT count(*) FROM wide a JOIN wide b USING (' . columns($keys) . ')';
    same_rows_ok($session, $join, "$keys keys of a join");
    is(course($session, $join), 'whole', 'which runs on the device');
}

# These show only when the query runs.
for my $case (
    [ qr/256 candidates/, 'SELECT count(*) FROM large a WHERE EXISTS (SELECT FROM large b WHERE b.parity = a.parity AND b.id <> a.id)' ],
    [ qr/1000 inputs/, q{SELECT count(*) FROM (SELECT id FROM large WHERE chr(2 - id) <> 'a' LIMIT 1) l} ],
    [ qr/256 MB/, q{SELECT count(*), max(length(repeat('x', 30000 + id % 9999))) FROM large} ],
    [ qr/256 MB/, q{SELECT count(*), max(length(s)) FROM t JOIN (SELECT g, repeat('x', 30000 + g % 2) s FROM generate_series(1, 10000) g OFFSET 0) h ON g = id} ]) {
    my ($reason, $query) = @$case;
    same_rows_ok($session, $query, "past the limit of $reason");
    like(query_node($session, $query)->{'Fallback Reason'}, $reason, 'which EXPLAIN names');
}
# PostgreSQL stops at its first row.
my $EXPLOSION = 'SELECT count(*) FROM (SELECT a.id FROM large a, large b, large c LIMIT 5) few';
same_rows_ok($session, $EXPLOSION, 'a join of 125 million million rows');

is($cluster->query('SELECT sum(restarts) FROM pg_stat_gpu'), 0, 'the service never restarted');
is_deeply([ $cluster->log_lines(qr/terminated by signal/) ], [], 'and nothing crashed');

done_testing;
