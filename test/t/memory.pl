# A table that is larger than shared buffers and the queue flushes neither, and many scans can share both.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

my $cluster = Cluster->new(shared_buffers => '8MB', 'pg_gpu.queue_size' => '64MB');
$cluster->start;
$cluster->query(q{
    CREATE EXTENSION pg_gpu;
    CREATE EXTENSION pg_buffercache;
    CREATE TABLE items WITH (fillfactor = 10) AS
    SELECT id, id % 10 AS k, repeat('x', 500) AS filler FROM generate_series(1, 12000) id;
    CREATE TABLE hot AS SELECT id FROM generate_series(1, 20000) id});
# With checksums, setting hint bits writes WAL, and then no scan, stock's included, keeps to its ring.
$cluster->query('VACUUM items');
$cluster->restart;
$cluster->wait_for_service;

my $LARGE_CHUNKS = "SET pg_gpu.chunk_size = '8MB'; SET pg_gpu.read_in_place = on";
my $HOT_PAGES = "SELECT count(*) FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('hot')";

$cluster->query('SELECT count(*) FROM hot');
my $hot_pages = $cluster->query($HOT_PAGES);
cmp_ok($cluster->analyzed($SCAN, "$STREAM; $LARGE_CHUNKS")->{'Pages Streamed'}, '>=', 12000, 'a scan streams 94 MB');
is($cluster->query($HOT_PAGES), $hot_pages, 'and leaves other tables in shared buffers');
offload_ok($cluster, 'a chunk can be as large as shared buffers', $LARGE_CHUNKS);

sub private_kilobytes { return read_file("/proc/$_[0]/status") =~ /^RssAnon:\s+(\d+)/m ? $1 : die "no process $_[0]" }

# Measured while the scan is at its last row, when it would hold the most.
my $session = $cluster->session;
my $backend = $session->query("$STREAM; $LARGE_CHUNKS; SELECT pg_backend_pid()");
my $service = $cluster->wait_for_service;
my $before = private_kilobytes($backend) + private_kilobytes($service);
$session->query('BEGIN; DECLARE c CURSOR FOR SELECT * FROM items WHERE k >= 0; MOVE 11999 FROM c');
cmp_ok(private_kilobytes($backend) + private_kilobytes($service) - $before, '<', 48 * 1024,
    'memory does not grow with the table');
$session->query('COMMIT');

my $stock = stock_rows($cluster);
my @sessions = map { $cluster->session } 1 .. 12;
$_->start("$STREAM; $LARGE_CHUNKS; $SCAN") for @sessions;
is(scalar(grep { $_->result eq $stock } @sessions), 12, 'more scans than the queue has room for all get their rows');
is($cluster->pinned_pages('items'), 0, 'and leave no pins');

done_testing;
