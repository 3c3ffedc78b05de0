# The manual agrees with the server: the generated page is current, and the settings are those that exist.
use strict;
use warnings;
use Cluster;
use Test::More;

my $cluster = Cluster->new('pg_gpu.devices' => 'cpu');
$cluster->start;
$cluster->query('CREATE EXTENSION pg_gpu');

is_deeply([ split /\n/, read_file('docs/expressions.md') ], [ split /\n/, $cluster->query('\i scripts/expressions.sql') ],
    'docs/expressions.md is what make docs writes');

my %documented = map { $_ => 1 } read_file('docs/settings.md') =~ /^\| `(pg_gpu\.\w+)` \|/mg;
ok($documented{$_}, "docs/settings.md has $_")
    for split /\n/, $cluster->query(q{SELECT name FROM pg_settings WHERE name LIKE 'pg\_gpu.%'});
unlike($cluster->try_query("SHOW $_"), qr/ERROR/, "$_ exists") for sort keys %documented;

done_testing;
