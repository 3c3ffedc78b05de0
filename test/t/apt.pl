# Installing dependencies never upgrades the machine's server. Shell functions stand in for apt and dpkg.
use strict;
use warnings;
use File::Temp 'tempdir';
use Test::More;

my $STAND_INS = <<'SH';
set -euo pipefail
source scripts/lib/apt.sh
die() { echo "error: $1"; exit 1; }
as_root() { echo "ran: $*"; }
dpkg-query() { [[ -n $INSTALLED ]] && printf %s "$INSTALLED"; }
apt-cache() { for version in 15.14-0+deb12u1 115.8-1 15.10-0+deb12u1; do echo "$2 | $version | main Packages"; done; }
apt-get() { echo "$PLAN"; }
SH

sub run {
    my ($command, %variables) = @_;
    local %ENV = (%ENV, SCRATCH => tempdir(CLEANUP => 1), %variables);
    open my $shell, '-|', 'bash', '-c', "$STAND_INS$command" or die "bash: $!";
    chomp(my $output = do { local $/; <$shell> });
    return $output;
}

my $HEADERS = 'postgresql-server-dev-15';
sub headers_for { return run("apt_matching $HEADERS postgresql-15", INSTALLED => shift) }
is(headers_for('15.10-0+deb12u1'), "$HEADERS=15.10-0+deb12u1", "the headers are the installed server's, not the newest");
is(headers_for('15.8-1'), $HEADERS, 'a version that apt no longer has is not asked for');
is(headers_for(''), $HEADERS, 'nor is any without a server');

sub install { return run("apt_install $HEADERS", PLAN => join "\n", map { "Inst $_ (15.14-0+deb12u1 Debian:12 [amd64])" } @_) }
like(install($HEADERS, 'postgresql-15'), qr/^ran: .* apt-get install .* $HEADERS$/, 'a new server may be installed');
like(install($HEADERS, 'libpq5 [15.8-1]'), qr/^ran: /, 'a library may be upgraded');
like(install($HEADERS, 'postgresql-15 [15.8-1]'), qr/\Aerror: [^\n]*would upgrade[^\n]*\z/, 'a server may not, and apt is not run');

done_testing;
