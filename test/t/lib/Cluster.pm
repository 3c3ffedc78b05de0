# A throwaway cluster on a private socket, with what the TAP tests do to one.
# It needs only core Perl, since machines with a GPU often lack PostgreSQL's own test modules.
# The data is deleted at exit; the server's log stays in $TMPDIR.
package Cluster;

use strict;
use warnings;
use Carp;
use Exporter 'import';
use File::Path 'remove_tree';
use File::Temp 'tempdir';
use JSON::PP;
use POSIX ();
use Session;
use Time::HiRes qw(sleep time);

our @EXPORT = qw(is_gone read_file stand_in_driver wait_until);

my @clusters;

delete @ENV{ grep { /^PG[A-Z]/ } keys %ENV };
$SIG{$_} = sub { exit 1 } for qw(INT TERM);

END {
    local $?;
    for my $cluster (@clusters) {
        $cluster->stop('immediate') if $cluster->{running};
        remove_tree($cluster->{data});
    }
}

sub read_file {
    my ($path) = @_;
    open my $file, '<', $path or return '';
    local $/;
    return <$file> // '';
}

sub is_gone { return read_file("/proc/$_[0]/status") !~ /^State:\s+[^Z]/m }

# Polls until the function returns true, and returns that.
sub wait_until {
    my ($what, $condition) = @_;
    my $deadline = time + 120;
    while (time < $deadline) {
        my $value = $condition->();
        return $value if $value;
        sleep 0.02;
    }
    croak "timed out waiting until $what";
}

# The environment in which a server finds the stand-in CUDA driver, with that many cards.
sub stand_in_driver {
    my ($cards) = @_;
    my $folder = $ENV{PG_GPU_TEST_DRIVER} or croak 'PG_GPU_TEST_DRIVER is not set';
    return (LD_LIBRARY_PATH => $folder, STAND_IN_CUDA_DEVICES => $cards, CUDA_VISIBLE_DEVICES => undef);
}

sub _create {
    my ($class) = @_;
    my $folder = tempdir('pg_gpu_XXXX', TMPDIR => 1);
    push @clusters, bless { folder => $folder, data => "$folder/data", log => "$folder/server.log" }, $class;
    return $clusters[-1];
}

sub _run {
    my ($self, @command) = @_;
    my $child = open(my $output, '-|') // die "fork: $!";
    if (!$child) {
        open STDERR, '>&', \*STDOUT;
        exec @command or POSIX::_exit(127);
    }
    my $text = do { local $/; <$output> };
    close $output or croak "@command failed: $text", read_file($self->{log});
    return;
}

sub _connection { return ('-h', $_[0]{folder}, qw(-p 5432 -U postgres)) }

# Makes a stopped cluster that preloads pg_gpu, with further settings.
sub new {
    my ($class, %settings) = @_;
    my $self = $class->_create;
    $self->_run(qw(initdb --no-sync --auth=trust --username=postgres --encoding=UTF8 --locale=C -D), $self->{data},
        $ENV{UPGRADE_FROM} ? '--data-checksums' : ());    # versions differ in their default
    $self->configure(
        listen_addresses => '', unix_socket_directories => $self->{folder}, port => 5432, fsync => 'off',
        autovacuum => 'off', synchronize_seqscans => 'off', max_parallel_workers_per_gather => 0,
        huge_pages => 'off', shared_preload_libraries => 'pg_gpu', 'pg_gpu.auto_fill' => 'off', %settings);
    return $self;
}

# Makes a stopped hot standby of this running cluster.
sub new_standby {
    my ($self) = @_;
    my $standby = ref($self)->_create;
    $self->_run(qw(pg_basebackup --no-sync --checkpoint=fast --write-recovery-conf), $self->_connection,
        '-D', $standby->{data});
    $standby->configure(unix_socket_directories => $standby->{folder}, wal_retrieve_retry_interval => '100ms');
    return $standby;
}

# Makes a stopped cluster by the command that a function gives for its socket's folder and its data directory.
sub new_from {
    my ($class, $command) = @_;
    my $self = $class->_create;
    $self->_run($command->(@$self{qw(folder data)}));
    return $self;
}

# Takes over the data of another. Both must be stopped. Its programs are in that folder, or else are the same.
sub upgrade_from {
    my ($self, $old, $old_programs) = @_;
    my ($programs) = grep { -x "$_/postgres" } split /:/, $ENV{PATH};
    $self->_run('env', '-C', $self->{folder}, qw(pg_upgrade --no-sync -U postgres -b), $old_programs // $programs,
        '-B', $programs, '-d', $old->{data}, '-D', $self->{data});
    return;
}

sub run_client {
    my ($self, $program, @arguments) = @_;
    $self->_run($program, $self->_connection, @arguments);
    return;
}

# Appends settings to postgresql.conf.
sub configure {
    my ($self, %settings) = @_;
    open my $file, '>>', "$self->{data}/postgresql.conf" or die $!;
    print $file "$_ = '$settings{$_}'\n" for sort keys %settings;
    close $file or die $!;
    return;
}

# Starts the server with these changes to its environment; undef removes a variable.
sub start {
    my ($self, %environment) = @_;
    local %ENV = (%ENV, map { $_ => $environment{$_} // '' } keys %environment);
    delete @ENV{ grep { !defined $environment{$_} } keys %environment };
    $self->{log_start} = length read_file($self->{log});
    $self->{running} = 1;
    $self->_run(qw(pg_ctl start -D), $self->{data}, '-l', $self->{log});
    return;
}

# Starts the server as the one that adopts its orphaned descendants, as the first process of a container does.
sub start_as_reaper {
    my ($self) = @_;
    my ($prctl) = map { { x86_64 => 157, aarch64 => 167 }->{$_} } (POSIX::uname())[4];
    $self->{log_start} = length read_file($self->{log});
    $self->{running} = 1;
    # Twice, so that the test need not reap it.
    if (my $child = fork // die "fork: $!") {
        waitpid $child, 0;
        return $self->poll('SELECT true');
    }
    POSIX::_exit(0) if fork;
    open STDOUT, '>>', $self->{log} and open STDERR, '>&', \*STDOUT and POSIX::setsid();
    syscall($prctl, my $PR_SET_CHILD_SUBREAPER = 36, 1, 0, 0, 0) == 0 and exec 'postgres', '-D', $self->{data};
    POSIX::_exit(127);
}

sub postmaster_pid { return (read_file("$_[0]{data}/postmaster.pid") =~ /^(\d+)/)[0] }

# Waits for a child of the postmaster with such a title, other than the one given, and returns its pid.
sub worker_pid {
    my ($self, $title, $old_pid) = @_;
    my $postmaster = $self->postmaster_pid;
    return wait_until("the $title runs", sub {
        (grep {
            $_ != ($old_pid // 0) && read_file("/proc/$_/status") =~ /^PPid:\s+$postmaster$/m
              && read_file("/proc/$_/cmdline") =~ /\Q$title/
        } map { m{(\d+)$} } glob '/proc/[0-9]*')[0];
    });
}

sub stop {
    my ($self, $mode) = @_;
    $self->{running} = 0;
    $self->_run(qw(pg_ctl stop -D), $self->{data}, '-m', $mode // 'fast');
    return;
}

sub restart {
    my ($self, %environment) = @_;
    $self->stop;
    $self->start(%environment);
    return;
}

# Changes settings, and returns once new sessions have them.
sub reload {
    my ($self, %settings) = @_;
    my $loaded = $self->query('SELECT pg_conf_load_time()');
    $self->configure(%settings);
    $self->query('SELECT pg_reload_conf()');
    $self->poll("SELECT pg_conf_load_time() > '$loaded'");
    return;
}

# The lines that match a pattern, of those logged since the last start.
sub log_lines {
    my ($self, $pattern) = @_;
    return grep { /$pattern/ } split /\n/, substr(read_file($self->{log}), $self->{log_start});
}

sub session {
    my ($self, $database) = @_;
    return Session->new($self->_connection, '-d', $database // 'postgres');
}

# Runs statements in a session of their own and returns their rows, or their error.
sub try_query {
    my ($self, $sql, $database) = @_;
    return $self->session($database)->query($sql);
}

# The same, for statements that must succeed.
sub query {
    my ($self, $sql, $database) = @_;
    my $text = $self->try_query($sql, $database);
    croak "$sql: $text" if $text =~ /\b(?:ERROR|FATAL):  |^psql: /m;
    return $text;
}

# Waits until a query returns true.
sub poll {
    my ($self, $sql) = @_;
    wait_until($sql, sub { $self->try_query($sql) eq 't' });
    return;
}

# Creates the extension and the table items (id, k), in which a tenth of the rows have k = 3.
sub create_items {
    my ($self, $rows) = @_;
    $self->query("CREATE EXTENSION IF NOT EXISTS pg_gpu;
                  CREATE TABLE items AS SELECT id, id % 10 AS k FROM generate_series(1, $rows) id");
    return;
}

# Waits until a service, other than the one given, has started all its devices. Returns its pid.
sub wait_for_service {
    my ($self, $old_pid) = @_;
    $old_pid //= 0;
    return wait_until('the service has started', sub {
        $self->query("SELECT max(service_pid) FROM pg_stat_gpu
                      HAVING bool_and(state <> 'starting') AND max(service_pid) NOT IN (0, $old_pid)");
    });
}

# Changes settings that restart the service, and returns the new one's pid.
sub reload_service {
    my ($self, %settings) = @_;
    my $old_pid = $self->wait_for_service;
    $self->reload(%settings);
    return $self->wait_for_service($old_pid);
}

# One column of pg_stat_gpu, by device.
sub device_column {
    my ($self, $column) = @_;
    return [ split /\n/, $self->query("SELECT $column FROM pg_stat_gpu ORDER BY device_id") ];
}

# The top node of a query's plan, as EXPLAIN ANALYZE gives it after the set-up statements.
sub analyzed {
    my ($self, $sql, $setup) = @_;
    return decode_json($self->query(($setup // '') . "; EXPLAIN (ANALYZE, FORMAT JSON) $sql"))->[0]{Plan};
}

# How many pages of a table are pinned now.
sub pinned_pages {
    my ($self, $table) = @_;
    return $self->query("SET client_min_messages = warning; CREATE EXTENSION IF NOT EXISTS pg_buffercache;
                         SELECT count(*) FROM pg_buffercache
                         WHERE relfilenode = pg_relation_filenode('$table') AND pinning_backends > 0");
}

1;
