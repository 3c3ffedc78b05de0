# When a card runs out of memory before the cache reaches its limit, scans stream what does not fit.
use strict;
use warnings;
use Cache;
use Cluster;
use Offload;
use Test::More;

need_stand_in();
my $cluster = cache_cluster(environment => { stand_in_driver(1), STAND_IN_CUDA_MEMORY => 20 },
    'pg_gpu.queue_size' => '16MB', 'pg_gpu.cache_size' => '64MB', 'pg_gpu.chunk_size' => '256kB');
my $service = $cluster->wait_for_service;
$cluster->query('CREATE TABLE large (id int, body text); ALTER TABLE large ALTER body SET STORAGE PLAIN;
                 INSERT INTO large SELECT id, repeat(md5(id::text), 240) FROM generate_series(1, 2800) id');
my $LARGE = q{SELECT id FROM large WHERE body LIKE 'a%'};

# A channel that is first needed once the card is full has no memory.
my $LOST = qr/(?:, fallbacks \d+)?/;

trace_is($cluster, qr/^not cached 2800, kept \d{2,4}$LOST$/, 'a scan fills the card', $LARGE);
trace_is($cluster, qr/^resident \d+, not cached \d+(?:, kept \d+)?$LOST$/, 'the next streams the rest through it', $LARGE);
my $loaded = $cluster->query("SELECT load('large')");
ok($loaded > 0 && $loaded < 2800, 'loading says how much fits') or diag "$loaded pages";
is($cluster->query('SELECT state, service_pid FROM pg_stat_gpu'), "ready|$service", 'the device stays in use');

$cluster->query("SELECT gpu_cache_drop('large')");
# The channels' too, since on a busy machine enough of them come into use to fill this card.
$cluster->poll('SELECT memory_bytes = 0 FROM pg_stat_gpu');
trace_is($cluster, 'not cached 100, kept 100', 'memory that is given back serves another table');

done_testing;
