# With a queue of 8 GB and 12 million groups, a chunk's sizes come near to 32 bits. It needs about 4 GB of memory.
use strict;
use warnings;
use Cluster;
use Test::More;

my ($available) = read_file('/proc/meminfo') =~ /^MemAvailable:\s+(\d+)/m;
plan skip_all => 'it needs 18 GB of available memory, to pin the queue' if $available < 18 * 1024**2;

my $cluster = Cluster->new('pg_gpu.queue_size' => '8GB', shared_buffers => '512MB', wal_level => 'minimal', max_wal_senders => 0,
    jit => 'off', work_mem => '1GB');
$cluster->start;
$cluster->query(q{CREATE EXTENSION pg_gpu; CREATE TABLE many AS SELECT generate_series(1, 12000000) AS id; VACUUM ANALYZE many});
my $service = $cluster->wait_for_service;
$cluster->query(q{SELECT gpu_cache_load('many')});

my $QUERY = 'SELECT count(*), sum(id) FROM (SELECT DISTINCT id FROM many) groups';
is($cluster->query("SET pg_gpu.force = on; $QUERY"), '12000000|72000006000000', 'every group comes once');
is($cluster->query('SELECT service_pid, restarts, fallbacks, pages_resident > 0 FROM pg_stat_gpu'), "$service|0|0|t",
    'from the cache, with no restart');

done_testing;
