# Every count, size and depth that a query controls: at its limit the device does the work, and one past it and at ten
# times it PostgreSQL does, with stock's answer and a reason that names the limit. Memory and time are capped.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = Cluster->new(jit => 'off', shared_buffers => '256MB', max_locks_per_transaction => 512);
$cluster->start;
install_helpers($cluster);

sub joined { my ($glue, $count, $item) = @_; return join $glue, map { $item->($_) } 1 .. $count }

$cluster->query(q{
    CREATE TABLE t AS
    SELECT id, id % 7 AS k, id::numeric AS n, md5(id::text) AS s, jsonb_build_object('k1', id) AS j FROM generate_series(1, 300) id;
    CREATE TABLE wide AS SELECT } . joined(', ', 640, sub { "id % 5 AS c$_[0]" }) . q{ FROM generate_series(1, 50) id;
    CREATE TABLE large AS SELECT id AS a, id % 150000 AS h, nullif(id % 3, 0) AS v FROM generate_series(1, 600000) id;
    VACUUM ANALYZE});

my $session = $cluster->session;
my $backend = $session->query(q{SET statement_timeout = '60s'; SET pg_gpu.force = on; SELECT pg_backend_pid()});
system('prlimit', "--pid=$backend", '--data=' . 1024**3) == 0 or die 'prlimit failed';

sub reasons { return $session->query("SELECT DISTINCT reason FROM gpu_explain(\$q\$$_[0]\$q\$) WHERE reason IS NOT NULL") }

sub agrees {
    my ($query, $name) = @_;
    my $stock = $session->query("SELECT stock_outcome(\$q\$$query\$q\$)");
    like($stock, qr/^\d+ rows/, "$name: stock answers");
    is($session->query("SELECT outcome(\$q\$$query\$q\$, '{}')"), $stock, "$name: the answer is stock's");
    return;
}

# Whether one node does it all: the clauses, and the work that this key of its plan stands for.
sub runs_whole {
    my ($query, $key) = @_;
    return $session->query("SELECT bool_and(node ? '$key' AND NOT node ? 'Host Filter' AND (node -> 'Chunks')::int > 0
                                            AND (node -> 'Fallbacks')::int = 0) FROM gpu_scans(\$q\$$query\$q\$) node") eq 't';
}

sub has_limit {
    my ($name, $limit, $reason, $make, $key) = @_;
    $key //= 'Device Filter';
    agrees($make->($_), "$_ $name") for $limit, $limit + 1, 10 * $limit;
    ok(runs_whole($make->($limit), $key), "$limit $name run on the device") or diag reasons($make->($limit));
    for my $count ($limit + 1, 10 * $limit) {
        ok(!runs_whole($make->($count), $key), "$count $name do not");
        like(reasons($make->($count)), $reason, "$count $name: gpu_explain names the limit");
    }
    return;
}

sub where { return "SELECT id FROM t WHERE $_[0]" }
sub list { return joined(', ', @_) }

has_limit('columns', 64, qr/64 columns/, sub { 'SELECT c1 FROM wide WHERE ' . joined(' AND ', $_[0], sub { "c$_[0] > 1" }) });
has_limit('comparisons with a constant', 256, qr/256 clauses/, sub { where(joined(' AND ', $_[0], sub { 'id <> ' . 3 * $_[0] })) });
# Each is two loads, a comparison and a filter.
has_limit('clauses of four operations', 256, qr/1024 operations/, sub { where(joined(' AND ', $_[0], sub { 'id > k' })) });
has_limit('constants', 232, qr/232 constants/, sub { where(joined(' OR ', $_[0], sub { 'id > ' . (100 + $_[0]) })) });
has_limit('CASE arms', 232, qr/232 constants/,
    sub { where('CASE id ' . joined(' ', $_[0], sub { "WHEN $_[0] THEN 1" }) . ' ELSE 2 END = k') });
has_limit('levels of nesting', 100, qr/100 levels/, sub { where('id' . ' + 1' x ($_[0] - 2) . ' > 200') });
has_limit('intermediate values', 24, qr/24 intermediate|100 levels/, sub { where('id # (' x ($_[0] - 1) . 'k' . ')' x ($_[0] - 1) . ' > 2') });
has_limit('list members', 200000, qr/200000 members/, sub { where("id = ANY ('{" . list($_[0], sub { 2 * $_[0] }) . "}')") });
has_limit('bytes of a constant', 65536, qr/64 kB/, sub { where("s <> repeat('a', $_[0])") });
has_limit('bytes of a LIKE pattern', 65536, qr/64 kB/, sub { where("s NOT LIKE repeat('a_', ($_[0] + 1) / 2)") });
has_limit('constants of 64 kB', 127, qr/8 MB/, sub { where(joined(' AND ', $_[0], sub { "s <> rpad('$_[0]', 65536)" })) });
has_limit('regular expressions', 64, qr/64 regular expressions/, sub { where(joined(' AND ', $_[0], sub { "s !~ 'a$_[0]b'" })) });
has_limit('bytes of a regular expression', 2000, qr/2000 bytes/, sub { where("s ~ rpad('(?x)ab', $_[0])") });
has_limit('bytes of a replacement', 2000, qr/2000 bytes/, sub { where("regexp_replace(s, '^ab', rpad('x', $_[0])) <> s") });
has_limit('parts of a regular expression', 64, qr/64 parts/,
    sub { where("substring(s FROM '" . joined('|', $_[0] - 1, sub { '()' }) . "') IS NULL") });

$session->query('SET pg_gpu.enable_query = off');
has_limit('levels in a sort key', 100, qr/100 levels/, sub { 'SELECT id FROM t ORDER BY id' . ' + 1' x ($_[0] - 1) . ' LIMIT 2' }, 'Top Rows');
has_limit('top rows', 10000, qr/10000 rows/, sub { "SELECT a FROM large ORDER BY a DESC LIMIT $_[0]" }, 'Top Rows');
$session->query('RESET pg_gpu.enable_query');

# Far past the limits, where a count would overflow 16 bits or a tuple's columns.
for my $clauses (1699, 32767, 70000) {
    my $conditions = joined(' AND ', $clauses, sub { "a <> -$_[0]" });
    agrees("SELECT count(*) FROM large WHERE a < 10 AND $conditions", "an aggregate over $clauses clauses");
}
agrees('SELECT count(*), sum(s) FROM (SELECT h, sum(v) s FROM large WHERE ' . joined(' AND ', $_, sub { "a <> -$_[0]" }) . ' GROUP BY h) x',
    "many groups under $_ clauses") for 256, 1699;
agrees('SELECT ' . joined(' + ', 2560, sub { "sum(id + $_[0])" }) . ' FROM t', '2560 aggregates');
agrees(where('CASE ' . joined(' ', 20000, sub { "WHEN id = $_[0] THEN $_[0] % 7" }) . ' END = k'), '20000 CASE arms');
agrees(where("id > 0 AND j ?| '{" . list(300000, sub { "k$_[0]" }) . "}'"), '300000 keys of jsonb');
agrees(where("id * 2 < ALL ('{" . list(5000, sub { 6000 - $_[0] }) . "}')"), 'a list that is not hashed');
agrees(where("(k > 0 OR now() > '2000-01-01') <= ALL ('{" . list(2000, sub { $_[0] < 2000 ? 't' : 'f' }) . "}')"), 'one whose last member decides');
agrees(where(joined(' AND ', 3000, sub { "id <> (SELECT -$_[0])" })), '3000 subqueries');
agrees(joined(' UNION ALL ', 1000, sub { where("id = $_[0]") }), '1000 scans');

# As deep as stock can go, but for a margin for the frames that are not the expression's.
for my $shape ('SELECT id FROM t WHERE k > 0 AND id%s > 200', 'SELECT sum(id%s) FROM t', 'SELECT id%s FROM t WHERE k > 0') {
    my $deep = sub { sprintf $shape, ' + 1' x $_[0] };
    my $depth = 1000;
    $depth *= 1.2 while $session->query('SELECT stock_outcome($q$' . $deep->(1.3 * $depth) . '$q$)') =~ /^\d+ rows/;
    agrees($deep->($depth), sprintf '%d levels', $depth);
}

# Parameters count as constants. A generic plan learns their values, and so its limits, only when it runs.
for my $count (232, 233, 2320, 65535) {
    my $query = where(joined(' OR ', $count, sub { "id > \$$_[0]::int" }));
    my $run = 'EXECUTE q(' . list($count, sub { 290 + $_[0] }) . ')';
    $session->query("SET plan_cache_mode = force_generic_plan; PREPARE q AS $query");
    is($session->query($run), join("\n", 292 .. 300), "$count parameters");
    is($session->query("SELECT node -> 'Host Filter Reasons' ->> 0 FROM gpu_scans('$run', 'ANALYZE, VERBOSE') node"),
        $count == 232 ? '' : "the scan's clauses have more than 232 constants outside IN lists", 'EXPLAIN names the limit')
      if $count < 500;
    $session->query('DEALLOCATE q; RESET plan_cache_mode');
}

# Each partition is a scan with limits of its own, and gives back a large program's memory when it ends.
$cluster->query('CREATE TABLE parts (id int, s text) PARTITION BY LIST (id);' .
    joined('', 2100, sub { "CREATE TABLE part$_[0] PARTITION OF parts FOR VALUES IN ($_[0]);" }) .
    'INSERT INTO parts SELECT id, id FROM generate_series(1, 2100) id; ANALYZE parts');
agrees("SELECT count(*), sum(id) FROM parts WHERE s !~ '1.{9}[a-z]\$' AND s !~ '2.{9}[a-z]\$'", '2100 partitions');
my $JOIN = 'SELECT count(*) FROM parts p JOIN t a ON a.id = p.id JOIN t b ON b.k = p.id WHERE a.id < 9 AND b.id < 9';
agrees($JOIN, 'joins of them');

is($cluster->query('SELECT sum(restarts) FROM pg_stat_gpu'), 0, 'the service never restarted');
is_deeply([ $cluster->log_lines(qr/terminated by signal/) ], [], 'and nothing crashed');

done_testing;
