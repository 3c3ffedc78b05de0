# Pages are read in place only where that is safe, and are copied elsewhere.
use strict;
use warnings;
use Cluster;
use Offload;
use Test::More;
use IO::Socket::UNIX;

my $cluster = Cluster->new;
$cluster->start(stand_in_driver(1));
$cluster->create_items(5000);

my $IN_PLACE = 'SET pg_gpu.read_in_place = on';

sub pages_in_place {
    my ($name, $setup) = @_;
    $cluster->wait_for_service;
    stock_rows($cluster);    # brings the table into shared buffers
    return offload_ok($cluster, $name, $setup)->{'Pages Read in Place'};
}

sub feeds_both_ways {
    my ($device) = @_;
    is(pages_in_place("$device: copying works", 'SET pg_gpu.read_in_place = off'), 0, "$device: all pages are copied");
    is(pages_in_place("$device: reading in place works", $IN_PLACE),
        $cluster->query("SELECT pg_relation_size('items') / 8192"), "$device: all pages are read in place");
    return;
}

feeds_both_ways('stand-in card');
$cluster->restart;
feeds_both_ways('default device');
like(read_file('/proc/' . $cluster->wait_for_service . '/maps'), qr{ r--s .*/dev/zero},
    'the service cannot write to shared buffers');

# psql cannot ask for a portal's first row alone, as drivers with a fetch size do.
sub suspend_portal {
    my ($socket, $sql) = @_;
    my $send = sub { print $socket $_[0], pack('N', 4 + length $_[1]), $_[1] };
    my $await = sub {
        while (read($socket, my $header, 5)) {
            my ($type, $length) = unpack 'aN', $header;
            read($socket, my $body, $length - 4);
            die "the server said: $body" if $type eq 'E';
            return if $type eq $_[0];
        }
        die 'the server hung up';
    };
    $send->('', pack('N', 3 << 16) . "user\0postgres\0\0");
    $await->('Z');
    $send->('Q', "$STREAM; $IN_PLACE\0");
    $await->('Z');
    $send->('P', "\0$sql\0" . pack('n', 0));
    $send->('B', "\0\0" . pack('nnn', 0, 0, 0));
    $send->('E', "\0" . pack('N', 1));
    $send->('H', '');
    $await->('s');
    return;
}

my $chunks = $cluster->query('SELECT sum(chunks) FROM pg_stat_gpu');
my $client = IO::Socket::UNIX->new(Peer => "$cluster->{folder}/.s.PGSQL.5432") or die $!;
suspend_portal($client, $SCAN);
cmp_ok($cluster->query('SELECT sum(chunks) FROM pg_stat_gpu'), '>', $chunks, 'a fetch with a row limit is offloaded');
is($cluster->pinned_pages('items'), 0, 'and holds no pins while it is suspended');
close $client;

$cluster->configure(shared_memory_type => 'sysv');
$cluster->restart;
is(pages_in_place('SysV shared memory works', $IN_PLACE), 0, 'by copying');

done_testing;
