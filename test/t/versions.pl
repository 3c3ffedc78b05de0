# Every version of the extension's objects that has a script upgrades to the current one, and to the same objects.
use strict;
use warnings;
use Cluster;
use Digest::SHA 'sha256_hex';
use JSON::PP;
use Test::More;

my $cluster = Cluster->new('pg_gpu.devices' => 'cpu');
$cluster->start;
my $current = $cluster->query(q{SELECT default_version FROM pg_available_extensions WHERE name = 'pg_gpu'});
my $meta = decode_json(read_file('META.json'));
like($_, qr/^\Q$current\E\.\d+$/, 'META.json has the version of pg_gpu.control') for $meta->{version}, $meta->{provides}{pg_gpu}{version};
ok(-e $meta->{provides}{pg_gpu}{file}, 'and names a script');

my %listed = map { reverse split ' ' } split /\n/, read_file('sql/SHA256SUMS');
is_deeply({ map { s{.*/}{}r => sha256_hex(read_file($_)) } glob 'sql/*.sql' }, \%listed,
    'the scripts are those of sql/SHA256SUMS, so none was edited in place');

my $OBJECTS = <<'SQL';
SELECT pg_describe_object(classid, objid, 0), pg_get_functiondef(p.oid), p.proacl, pg_get_viewdef(c.oid), c.relacl
FROM pg_depend d JOIN pg_extension e ON e.oid = refobjid AND extname = 'pg_gpu'
LEFT JOIN pg_proc p ON classid = 'pg_proc'::regclass AND p.oid = objid
LEFT JOIN pg_class c ON classid = 'pg_class'::regclass AND c.oid = objid
WHERE deptype = 'e' ORDER BY 1
SQL
# The library is replaced before ALTER EXTENSION is run, so it must serve older objects too.
my $USE = 'SELECT count(*) > 0 FROM pg_stat_gpu, gpu_info(); SELECT count(*) FROM pg_stat_gpu_cache';

my $fresh = $cluster->query("CREATE EXTENSION pg_gpu; $OBJECTS");
like($fresh, qr/function gpu_info.*view pg_stat_gpu/s, 'the current version has its objects');
for my $version (split /\n/, $cluster->query(q{SELECT version FROM pg_available_extension_versions WHERE name = 'pg_gpu'})) {
    $cluster->query("DROP EXTENSION pg_gpu; CREATE EXTENSION pg_gpu VERSION '$version'");
    is($cluster->query($USE), "t\n0", "version $version works with this library");
    $cluster->query('CREATE VIEW mine AS SELECT * FROM pg_stat_gpu; SET client_min_messages = warning; ALTER EXTENSION pg_gpu UPDATE');
    is($cluster->query($OBJECTS), $fresh, "and upgrades to $current, under a user's view");
    $cluster->query('DROP VIEW mine');
}

$cluster->query(q{CREATE FUNCTION other_version() RETURNS TABLE (a text, b text) AS 'pg_gpu', 'pg_stat_get_gpu' LANGUAGE C});
like($cluster->try_query('SELECT * FROM other_version()'), qr/ERROR:  55000: .* does not match the loaded library/,
    'objects that the library does not know give an error');

done_testing;
