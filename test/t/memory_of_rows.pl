# No path keeps memory for each row or key: with values that are large once detoasted, a backend stays as small as stock.
use strict;
use warnings;
use Cluster;
use Test::More;

my $cluster = Cluster->new(jit => 'off', shared_buffers => '32MB');
$cluster->start;
$cluster->query(q{
    CREATE EXTENSION pg_gpu;
    CREATE TABLE facts AS SELECT id, 'k' || id AS doc FROM generate_series(1, 300000) id;
    CREATE TABLE docs AS
    SELECT id, id || repeat('x', 300000) AS doc, id % 2 || repeat('y', 300000) AS kind,
           (repeat('9', 100000) || id)::numeric AS amount, jsonb_build_object('a', repeat('z', 300000), 'n', id) AS details
    FROM generate_series(1, 1000) id;
    VACUUM ANALYZE});
$cluster->wait_for_service;

# Returns the rows, and how far the backend's memory rose, in megabytes.
sub run {
    my ($setup, $sql) = @_;
    my $session = $cluster->session;
    my $backend = $session->query("$setup; SELECT pg_backend_pid()");
    my $size = sub { (read_file("/proc/$backend/status") =~ /^$_[0]:\s+(\d+)/m)[0] / 1024 };
    my $before = $size->('VmSize');
    return ($session->query($sql), $size->('VmPeak') - $before);
}

for ([ 'a join', 'SELECT count(*) FROM facts JOIN docs USING (doc)' ],
    [ 'a semi-join', 'SELECT count(*) FROM facts WHERE doc IN (SELECT doc FROM docs)' ],
    [ 'rechecks that fail', q{SELECT id FROM docs WHERE doc LIKE '77x%' AND details ->> 'a' <> ''} ],
    [ 'host clauses', q{SELECT count(*) FROM docs WHERE id > 0 AND reverse(doc) < '8'} ],
    [ 'remembered clauses', q{SELECT count(*) FROM docs WHERE id > 0 AND reverse(kind) < '8'} ],
    [ 'group keys', 'SELECT length(kind), count(*), sum(id::numeric) FROM docs GROUP BY kind ORDER BY 3' ],
    [ 'aggregates', 'SELECT length(max(doc)), length(sum(amount)::text), min(amount) > 0, sum(length(doc)) FROM docs' ],
    [ 'top rows', 'SELECT id FROM docs ORDER BY doc LIMIT 3' ],
    [ 'rescans', 'SELECT sum((SELECT count(*) FROM docs b WHERE b.id = a.id AND b.doc = a.doc)) FROM docs a' ],
    [ 'a cursor that turns', q{BEGIN; DECLARE c SCROLL CURSOR FOR SELECT id FROM docs WHERE doc LIKE '7x%'; MOVE ALL c; FETCH PRIOR c} ],
    [ 'checks of settings', q{SELECT count(random()) FROM facts WHERE id <= 2000 AND doc <> repeat(current_setting('port'), 10000)} ])
{
    my ($name, $sql) = @$_;
    my ($stock, $stock_megabytes) = run('SET pg_gpu.enabled = off', $sql);
    my $chunks = $cluster->query('SELECT sum(chunks) FROM pg_stat_gpu');
    my ($ours, $megabytes) = run('SET pg_gpu.force = on', $sql);
    ok($ours eq $stock && $stock !~ /ERROR/, "$name: the rows are stock's") or diag "$ours instead of $stock";
    cmp_ok($cluster->query('SELECT sum(chunks) FROM pg_stat_gpu'), '>', $chunks, "$name: a device has part in it");
    cmp_ok($megabytes, '<', $stock_megabytes + 32, "$name: memory stays small");
}

done_testing;
