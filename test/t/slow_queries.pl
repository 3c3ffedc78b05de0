# A slow query is not a hung device: it restarts nothing, the cache stays, and cancelling it frees the device at once.
use strict;
use warnings;
use Cache;
use Cluster;
use List::Util 'min';
use Test::More;
use Time::HiRes 'time';

my $cluster = cache_cluster(shared_buffers => '256MB', 'pg_gpu.device_timeout' => '1s');
my $service = $cluster->wait_for_service;
$cluster->query(q{
    CREATE TABLE slow (id int, t text, c bpchar, numbers int[], padded bpchar[], j jsonb);
    ALTER TABLE slow ALTER t SET STORAGE PLAIN;
    INSERT INTO slow (id, t) SELECT id, repeat('a', 7000) FROM generate_series(1, 5000) id;
    CREATE TABLE searched (LIKE slow INCLUDING STORAGE);
    ALTER TABLE searched ALTER c SET STORAGE PLAIN, ALTER numbers SET STORAGE PLAIN, ALTER padded SET STORAGE PLAIN, ALTER j SET STORAGE PLAIN;
    INSERT INTO searched (id, t) SELECT id, repeat('a', 7000) || chr(96 + id) FROM generate_series(1, 3) id;
    INSERT INTO searched (id, numbers) SELECT 4, array_agg(n) FROM generate_series(1, 1900) n;
    INSERT INTO searched (id, j) SELECT 5, jsonb_agg(n) FROM generate_series(1, 600) n;
    INSERT INTO searched (id, c, padded) SELECT 6, 'x' || repeat(' ', 3000), array_agg('y'::bpchar) || 'x'::bpchar FROM generate_series(1, 500);
    CREATE TABLE long AS SELECT id, repeat('a', 1000000) AS t FROM generate_series(1, 64) id;
    VACUUM ANALYZE;
    SELECT load('items'), load('slow'), load('long')});

# A search that would take too long for one row is left to the host, which gives the same answer.
my $SCAN = 'SET pg_gpu.enabled = on; SET pg_gpu.enable_query = off';
for (q{t LIKE '%' || repeat('a', 3500) || 'b%'}, q{t ILIKE '%' || repeat('A', 3500) || 'B%'},
    q{position(repeat('a', 3500) || 'b' IN t) > 0}, q{split_part(t, repeat('a', 3500) || 'b', 2) = ''},
    q{replace(t, repeat('a', 3500) || 'b', '') <> t}, q{ltrim(t, repeat('z', 3500) || 'a') = 'b'},
    q{numbers @> (SELECT array_agg(n) FROM generate_series(1900, 1, -1) n)}, q{numbers <@ numbers},
    q{j @> (SELECT jsonb_agg(n) FROM generate_series(600, 1, -1) n)})
{
    my $query = "\$q\$SELECT id FROM searched WHERE $_\$q\$";
    like($cluster->query("$SCAN; SELECT check_query($query, 'offloaded')"), qr/^ok, [1-3] rows/, "$_ is right");
    cmp_ok($cluster->query("$SCAN; SET pg_gpu.force = on; SELECT figure($query, 'Rows Rechecked')"), '>', 0,
        'and gives up on long values');
}
like($cluster->query(q{SET pg_gpu.enabled = on; SELECT check_query('SELECT id FROM searched WHERE c = ANY (padded)')}),
    qr/^ok, 1 rows/, 'a padded value is stripped once for a whole array');

sub clauses { return join ' AND ', map { "t NOT LIKE '%b$_%'" } 1 .. $_[0] }
# A whole query would spread these few rows over all of a card's warps, and search each distinct value only once.
my $ON = "$SCAN; SET pg_gpu.force = on";
my $session = $cluster->session;
my $backend = $session->query("$ON; SELECT pg_backend_pid()");
my $watcher = $cluster->session;

# Twice the work each time, until one chunk alone outlasts the timeout and the backend's own patience.
my ($count, $seconds) = (2, 0);
$cluster->query('CREATE TABLE few (LIKE slow INCLUDING STORAGE); INSERT INTO few SELECT * FROM slow LIMIT 1000; VACUUM few');
for (; $seconds < 3.5 && $count <= 256; $count *= 2) {
    my $conditions = join ' AND ', map { "position('" . 'a' x 60 . "b$_' IN t) = 0" } 1 .. min($count, 200);
    my $node = $cluster->analyzed("SELECT id FROM few WHERE $conditions",
        "$ON; SET pg_gpu.enable_cache = off; SET pg_gpu.read_in_place = off");
    is("$node->{'Actual Rows'} $node->{Chunks} $node->{Fallbacks} $node->{'Rows Rechecked'}" =~ s/\.00//r, '1000 1 0 0',
        "the device finishes $count searches of each row");
    $seconds = $node->{'Kernel Time'} / 1000;
}
cmp_ok($seconds, '>', 1, 'in a chunk that outlasts the timeout');

# Returns the seconds from the cancel until the device has no chunk.
sub cancel {
    my ($query) = @_;
    $session->start($query);
    wait_until('the device is at work', sub { $watcher->query('SELECT sum(queue_depth) > 0 FROM pg_stat_gpu') eq 't' });
    $watcher->query('SELECT pg_sleep(0.15)');
    my $start = time;
    kill 'INT', $backend;
    like($session->result, qr/ERROR:  57014/, 'the query is cancelled');
    until ($watcher->query('SELECT sum(queue_depth) FROM pg_stat_gpu') == 0) { }
    return time - $start;
}

for my $cache (qw(on off)) {
    $session->query("SET pg_gpu.enable_cache = $cache");
    # A card spreads the cached rows of "slow" over so many warps that it is soon done with them.
    my $table = $cache eq 'on' ? 'long' : 'slow';
    for ([ 'automata', "SELECT count(*) FROM $table WHERE " . clauses(200) ],
        [ 'a backtracking LIKE', 'SELECT id FROM slow WHERE ' . join ' AND ', map { "t NOT LIKE '%' || repeat('a', 3500) || '$_%'" } 1 .. 100 ])
    {
        my ($name, $query) = @$_;
        # The best of three, since a busy machine can delay any one.
        cmp_ok(min(map { cancel($query) } 1 .. 3), '<', 0.1, "with the cache $cache, cancelling $name frees the device within 100 ms");
    }
}

like($session->query(q{SET statement_timeout = '1s'; SELECT count(*) FROM slow WHERE t LIKE '%' || repeat('a', 3500) || 'b%'}),
    qr/ERROR:  57014/, 'a statement timeout ends the costliest LIKE');
$cluster->poll('SELECT sum(queue_depth) = 0 FROM pg_stat_gpu');
is($cluster->query('SELECT max(restarts), max(service_pid) FROM pg_stat_gpu'), "0|$service", 'the service never restarted');
is(cached($cluster), '{id,k} resident 100, stale 0', 'and other tables are still cached');

done_testing;
