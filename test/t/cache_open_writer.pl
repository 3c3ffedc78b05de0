# Pages that change beside an open writer cannot be kept. The others stay resident, however few they are.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster();
$cluster->query(q{SELECT load('items')});
sub change_pages { $cluster->query("UPDATE items SET k = k + 1 WHERE id % 22 = 1 AND id / 22 % 100 IN (SELECT generate_series($_[0]))") }

my $writer = $cluster->session;
$writer->query('BEGIN; CREATE TEMP TABLE unrelated (a int)');
change_pages('0, 92, 3');
trace_is($cluster, 'resident 69, changed 31, too recent 31', "scan $_ streams only the changed pages") for 1 .. 3;
change_pages('1, 92, 3');
trace_is($cluster, 'resident 38, changed 62, too recent 62', "so does scan $_ after more have changed") for 1 .. 2;

$writer->query('COMMIT');
trace_is($cluster, 'changed 100, kept 100', 'once the writer has ended, a whole segment replaces the worn one');
trace_is($cluster, 'resident 100', 'and serves every page');

$cluster->query(q{SELECT gpu_cache_drop('items')});
$writer->query('BEGIN; CREATE TEMP TABLE unrelated_too (a int)');
change_pages('0, 92, 3');
trace_is($cluster, 'not cached 100, kept 69, too recent 31', 'a first fill beside a writer keeps what it can');
trace_is($cluster, 'resident 69, not cached 31, too recent 31', "and scan $_ after it uses that") for 1 .. 2;
$writer->query('COMMIT');
trace_is($cluster, 'not cached 31, changed 69, kept 100', 'until it can be made whole');

done_testing;
