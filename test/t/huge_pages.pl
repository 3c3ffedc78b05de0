# Shared buffers in huge pages are read in place, and a service that outlives its server does not keep them from the next.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

my ($free, $kilobytes) = read_file('/proc/meminfo') =~ /^HugePages_Free:\s+(\d+).*^Hugepagesize:\s+(\d+)/ms;
my $has_pages = ($free // 0) * ($kilobytes // 0) >= 200 << 10;

my $cluster = Cluster->new(huge_pages => $has_pages ? 'on' : 'off');
$cluster->start(stand_in_driver(1));
$cluster->create_items(5000);

SKIP: {
    skip 'the machine has too few huge pages', 3 unless $has_pages;
    like(read_file('/proc/' . $cluster->wait_for_service . '/maps'), qr{ r--s .*/anon_hugepage},
        'the service cannot write to them');
    stock_rows($cluster);
    is(offload_ok($cluster, 'a scan works', 'SET pg_gpu.read_in_place = on')->{'Pages Read in Place'},
        $cluster->query("SELECT pg_relation_size('items') / 8192"), 'and reads all pages in place');
}

# The service lives for as long as its log's pipe has a reader. Returns such a reader.
sub orphan_service {
    my $service = $cluster->wait_for_service;
    my ($pipe) = grep { !m{/[012]$} && (readlink // '') =~ /^pipe:/ } sort { length $a <=> length $b } glob "/proc/$service/fd/*";
    open my $reader, '<', $pipe or die $!;
    my $restarts = $cluster->log_lines(qr/reinitializing/);
    kill 'KILL', $cluster->worker_pid('pg_gpu supervisor');
    wait_until('the server starts again', sub { $cluster->log_lines(qr/reinitializing/) > $restarts });
    return $reader;
}

$cluster->reload('pg_gpu.device_timeout' => '100s');
my $reader = orphan_service();
select undef, undef, undef, 0.5;
is(scalar $cluster->log_lines(qr/ready to accept connections/), 1, 'the server waits for an orphaned service');
close $reader;
$cluster->poll('SELECT true');
is($cluster->query('SHOW huge_pages'), $has_pages ? 'on' : 'off', 'and then starts as it was set to');

$cluster->reload('pg_gpu.device_timeout' => '1s');
$reader = orphan_service();
$cluster->poll('SELECT true');
is(scalar $cluster->log_lines(qr/the old service \(PID \d+\) has not ended/), 1, 'it does not wait for ever');
is($cluster->query('SHOW huge_pages'), $has_pages ? 'try' : 'off', 'and no longer insists on huge pages');
close $reader;

done_testing;
