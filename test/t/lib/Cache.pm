# What the TAP tests of the cache share. They use the SQL helpers of the pg_regress tests.
package Cache;

use strict;
use warnings;
use Cluster;
use Exporter 'import';
use File::Basename 'dirname';
use Test::More;

our @EXPORT = qw($ROWS cache_cluster cached follower_pid install_helpers stop_follower trace trace_is);

our $ROWS = 'SELECT * FROM items WHERE k <> 3';

sub install_helpers {
    my ($cluster, $database, @more) = @_;
    my $folder = dirname(__FILE__) . '/../../sql/include';
    my $includes = join '', map { "\\i '$folder/$_.sql'\n" } qw(helpers cache), @more;
    $cluster->query("CREATE EXTENSION pg_gpu;\n$includes\\set ECHO none\n", $database);
    $cluster->wait_for_service;
    return;
}

# Starts a cluster with the helpers and the table items of 100 pages. Only what asks for pg_gpu uses it, so that
# a test's writes do not repair the cache.
sub cache_cluster {
    my (%settings) = @_;
    my $environment = delete $settings{environment} // {};
    my $includes = delete $settings{includes} // [];
    my $cluster = Cluster->new('pg_gpu.enabled' => 'off', jit => 'off', %settings);
    $cluster->start(%$environment);
    install_helpers($cluster, undef, @$includes);
    $cluster->query("CALL create_pages('items')");
    return $cluster;
}

# Compares a query with stock in a cluster or a session, and says where its pages came from.
sub trace {
    my ($runner, $query) = @_;
    return $runner->query('SELECT trace_now($query$' . ($query // $ROWS) . '$query$)');
}

sub trace_is {
    my ($runner, $expected, $name, $query) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    my $pages = trace($runner, $query);
    return ref $expected ? like($pages, $expected, $name) : is($pages, $expected, $name);
}

sub cached {
    my ($runner, $table) = @_;
    return $runner->query("SELECT cached('" . ($table // 'items') . "')");
}

# Waits for this cluster's follower, other than the one given.
sub follower_pid {
    my ($cluster, $old_pid) = @_;
    return $cluster->worker_pid('pg_gpu follower', $old_pid);
}

# Stops the follower and returns its pid. Stopped while it holds a lock it would block others, which a slow one does not.
sub stop_follower {
    my ($cluster) = @_;
    my $follower = follower_pid($cluster);
    my $session = $cluster->session;
    $session->query('CREATE TEMP TABLE spare ()');
    wait_until('the follower is stopped outside its lock', sub {
        kill 'STOP', $follower;
        wait_until('it has stopped', sub { read_file("/proc/$follower/status") =~ /^State:\s+T/m });
        $session->start("SELECT gpu_cache_drop('spare')");
        my $is_outside = $session->answers_within(2);
        kill 'CONT', $follower unless $is_outside;
        $session->result;
        return $is_outside;
    });
    $session->query('DROP TABLE spare');
    return $follower;
}

1;
