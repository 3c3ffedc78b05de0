# pg_gpu.devices: what it accepts, which devices that gives, and what it refuses.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;

sub uuid { return "GPU-0000000$_[0]-0000-0000-0000-000000000000" }

need_stand_in();
my $cluster = Cluster->new;
$cluster->start(stand_in_driver(3));
$cluster->create_items(2000);

# Each expected device is a card's physical index, 'cpu' or 'failed'.
sub devices_are {
    my ($list, $expected) = @_;
    $cluster->reload_service('pg_gpu.devices' => $list);
    my $devices = $cluster->device_column(
        q{CASE WHEN state <> 'ready' THEN state WHEN kind = 'cpu' THEN kind ELSE replace(name, 'Stand-in GPU ', '') END});
    is("@$devices", $expected, "'$list' gives: $expected");
    return;
}

devices_are('2,0', '2 0');
devices_are(' CPU , 1 ', 'cpu 1');
offload_ok($cluster, 'a scan can use a card and the CPU device together');
devices_are(uuid(2) . ', ' . lc uuid(1), '2 1');
devices_are(' Auto ', '0 1 2');
devices_are(join(',', ('cpu') x 16), join(' ', ('cpu') x 16));

devices_are('7, 1, ' . uuid(9), 'failed 1 failed');
ok(scalar $cluster->log_lines(qr/pg_gpu: .*\Q${\ uuid(9)}/i), 'a missing device is logged');
is_deeply($cluster->device_column(q{coalesce(last_error, '') <> ''}), [qw(t f t)], 'and has an error to show');
offload_ok($cluster, 'scans use the device that exists');

devices_are('7', 'failed');
is($cluster->query("$STREAM; $SCAN"), stock_rows($cluster), 'with no device, queries still give the right rows');

for my $list ('', 'gpu', '0,', ',0', '0,,1', '0 1', '-1', '1.5', '99999999999', 'auto,0', 'GPU-', 'GPU-xyz',
    join(',', (0) x 17))
{
    like($cluster->try_query("ALTER SYSTEM SET pg_gpu.devices = '$list'"), qr/ERROR:  22023: .*"pg_gpu\.devices"/,
        "'$list' is refused");
}

$cluster->configure('pg_gpu.devices' => 'auto');
$cluster->restart(stand_in_driver(3), CUDA_VISIBLE_DEVICES => '2,0');
devices_are('0, 1, 2', '2 0 failed');
devices_are(uuid(0) . ',' . uuid(1), '0 failed');
devices_are('auto', '2 0');

my $service = $cluster->wait_for_service;
$cluster->reload('pg_gpu.devices' => 'nonsense');
ok(scalar $cluster->log_lines(qr/invalid value for parameter "pg_gpu\.devices"/), 'a bad list in the file is logged');
offload_ok($cluster, 'the old list stays in use');
is($cluster->wait_for_service, $service, 'and the service is not restarted');

done_testing;
