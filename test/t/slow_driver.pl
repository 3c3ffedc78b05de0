# The server never waits for the service: with a driver that hangs while loading, it starts, answers and stops.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;
use File::Temp 'tempdir';
use POSIX 'mkfifo';

need_stand_in();

# Opening a pipe that has no writer blocks.
my $hung_driver = tempdir(CLEANUP => 1);
mkfifo("$hung_driver/libcuda.so.1", 0600) or die $!;

my $cluster = Cluster->new('pg_gpu.device_timeout' => '500ms');
$cluster->start(LD_LIBRARY_PATH => $hung_driver);
$cluster->create_items(2000);
is($cluster->query("SELECT count(*) FROM pg_stat_gpu WHERE state = 'ready'"), 0, 'the server is up before any device');
is($cluster->query("$STREAM; $SCAN"), stock_rows($cluster), 'a forced scan gives the right rows');
$cluster->stop;
ok(scalar $cluster->log_lines(qr/database system is shut down/), 'the server stops cleanly');

done_testing;
