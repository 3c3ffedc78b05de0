# The scan that the TAP tests run on Cluster's table items, and assertions about it.
package Offload;

use strict;
use warnings;
use Exporter 'import';
use Test::More;

our @EXPORT = qw($SCAN $STREAM need_stand_in offload_ok start_stuck_scan stock_rows);

our $SCAN = 'SELECT id FROM items WHERE k = 3';
our $STREAM = "SET pg_gpu.force = on; SET pg_gpu.enable_cache = off; SET pg_gpu.chunk_size = '32kB'";

# A build without nvcc has neither the CUDA device nor the stand-in driver.
sub need_stand_in {
    plan skip_all => 'the stand-in driver was not built' unless -e "$ENV{PG_GPU_TEST_DRIVER}/libcuda.so.1";
    return;
}

sub stock_rows {
    my ($cluster, $sql) = @_;
    return $cluster->query('SET pg_gpu.enabled = off; ' . ($sql // $SCAN));
}

# Passes if a device does all of the scan and the rows are stock's. Returns the plan node.
sub offload_ok {
    my ($cluster, $name, $setup) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    $setup = join '; ', $STREAM, $setup // ();
    my $node = $cluster->analyzed($SCAN, $setup);
    my $same = $cluster->query("$setup; $SCAN") eq stock_rows($cluster);
    ok($same && $node->{Chunks} && $node->{Fallbacks} == 0 && $node->{'Rows Rechecked'} == 0, $name)
      or diag $same ? 'the rows are right' : 'the rows are wrong', explain $node;
    return $node;
}

# With the service stopped, starts a statement in a session and returns its backend's pid once it waits.
sub start_stuck_scan {
    my ($cluster, $session, $sql) = @_;
    my $backend = $session->query('SELECT pg_backend_pid()');
    $session->start($sql // $SCAN);
    $cluster->poll("SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = $backend");
    return $backend;
}

1;
