# Pruning moves a page's tuples without making it stale, and may be under way when a resident scan comes to fetch one.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my ($ROUNDS, $SCANS, $ROWS_OF_A_PAGE) = (300, 50, 226);
my $cluster = cache_cluster();

# ctid makes the scan fetch every row. An early scan lets the pruner start.
$cluster->query(<<"SQL");
CREATE TABLE holey (id int) WITH (autovacuum_enabled = off);
CREATE FUNCTION totals() RETURNS text LANGUAGE sql SET pg_gpu.enabled = on SET pg_gpu.force = on AS \$\$
    SELECT string_agg(DISTINCT (SELECT sum(id) FROM holey WHERE id > -scan AND ctid <> '(9,1)')::text, ' ')
    FROM generate_series(1, $SCANS) scan WHERE scan <> 3 OR pg_advisory_unlock(1)
\$\$;
SQL

my ($scanner, $pruner) = map { $cluster->session } 1 .. 2;
my @wrong;
my $pages = 0;
for (1 .. $ROUNDS) {
    # Reused item numbers leave the tuples out of order, so that pruning moves nearly all.
    $scanner->query(<<"SQL");
TRUNCATE holey;
INSERT INTO holey SELECT generate_series(1, $ROWS_OF_A_PAGE);
DELETE FROM holey WHERE id % 2 = 1;
VACUUM holey;
INSERT INTO holey SELECT generate_series(1, $ROWS_OF_A_PAGE, 2);
DELETE FROM holey WHERE id % 50 = 5;
SELECT load('holey'), pg_advisory_lock(1)
SQL
    # There is a second page if VACUUM found the first one pinned, as by the background writer.
    $pages += $scanner->query(q{SELECT heap_pages('holey')});
    $pruner->start('SELECT FROM pg_advisory_xact_lock(1); SELECT sum(id) FROM holey');
    my $totals = $scanner->query('SELECT totals()');
    $scanner->query('SELECT pg_advisory_unlock_all()');
    push @wrong, $totals if $totals ne $pruner->result;
}
is_deeply(\@wrong, [], 'rows that are fetched beside a pruner are right');
is($cluster->query('SELECT sum(pages_resident) FROM pg_stat_gpu'), $pages * $SCANS, 'and their page was resident');

done_testing;
