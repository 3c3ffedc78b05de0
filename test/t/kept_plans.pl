# A repeated statement is planned once, until something that its plan follows from changes.
use strict;
use warnings;
use Cache;
use Cluster;
use Test::More;

my $cluster = cache_cluster(autovacuum => 'off');
$cluster->query(q{
    CREATE TABLE sales (id int, day int, tenant name) PARTITION BY RANGE (day);
    CREATE TABLE early PARTITION OF sales FOR VALUES FROM (0) TO (10);
    CREATE TABLE late PARTITION OF sales FOR VALUES FROM (10) TO (20);
    INSERT INTO sales SELECT id, id % 20, 'r' || id % 2 FROM generate_series(1, 2000) id;
    CREATE SCHEMA other;
    CREATE TABLE other.sales AS SELECT * FROM sales WHERE id < 500;
    CREATE TABLE knob AS SELECT 100 AS value;
    CREATE FUNCTION knob() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN (TABLE knob); END';
    CREATE ROLE r0; CREATE ROLE r1;
    GRANT SELECT ON sales TO r0, r1;
    ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON sales USING (tenant = current_user);
    ANALYZE});
my $session = $cluster->session;
$session->query('SET pg_gpu.enabled = on; SET pg_gpu.force = on; SET client_min_messages = debug1');

# The answer, and whether a kept plan gave it.
sub run {
    my $output = $session->query(@_);
    my $course = $output =~ /kept plan/ ? 'kept' : 'planned';
    return join ' ', (grep { !/^(DEBUG|LOCATION):/ } split /\n/, $output), $course;
}

# The first runs fill the cache, which is a change too.
sub settled {
    my ($sql) = @_;
    for (1 .. 10) {
        my $result = run($sql);
        return $result if $result =~ /kept$/;
    }
    return run($sql);
}

my $COUNT = 'SELECT count(*) FROM sales WHERE id > 100';
is(run($COUNT), '1900 planned', 'a new statement is planned');
is(settled($COUNT), '1900 kept', 'a repeated one is not');
$cluster->query('DELETE FROM sales WHERE id > 1900');
like(run($COUNT), qr/^1800 /, 'no result is kept');
is(settled('SELECT id FROM sales WHERE id = 7'), '7 kept', "a scan's plan is kept too");

# Makes a change once the plan is kept.
sub after {
    my ($actor, $change) = @_;
    settled($COUNT) =~ /kept$/ or die "no plan is kept before: $change";
    $actor->query($change);
    return run($COUNT);
}

is(after($session, 'SET enable_hashagg = off'), '1800 planned', 'a setting ends it');
is(after($session, 'SET search_path = other'), '399 planned', 'so does another table of that name');
$session->query('RESET search_path');
is(after($cluster, 'CREATE TABLE more AS SELECT 5000 AS id, 25 AS day, name \'r0\' AS tenant;
    ALTER TABLE sales ATTACH PARTITION more FOR VALUES FROM (20) TO (30)'), '1801 planned', 'and a new partition');
is(after($session, 'BEGIN; ALTER TABLE sales DETACH PARTITION more'), '1800 planned', "and the session's own change");
is(settled($COUNT), '1800 planned', 'none is kept before that change is committed');
$session->query('ROLLBACK');
like(run($COUNT), qr/^1801 /, 'or used after it is undone');
is(after($session, 'SET ROLE r0'), '901 planned', 'a role gets its own policy');
is(after($session, 'SET ROLE r1'), '900 planned', 'and so does the next');
like(after($cluster, 'REVOKE SELECT ON sales FROM r1'), qr/42501/, 'privileges are checked');
$session->query('RESET ROLE');

settled($COUNT);
my $dropper = $cluster->session;
$dropper->query('BEGIN; TRUNCATE more; CREATE INDEX ON more (id)');
$session->start($COUNT);
ok(!$session->answers_within(0.3), 'a kept plan locks its partitions');
$dropper->query('COMMIT');
like($session->result, qr/\A1800\z/, 'and is given up if one changed meanwhile');

my $BY_FUNCTION = 'SELECT count(*) FROM sales WHERE id <= knob()';
is(settled($BY_FUNCTION), '100 planned', "a user's function is not trusted to be immutable between statements");
$cluster->query('UPDATE knob SET value = 200');
is(run($BY_FUNCTION), '200 planned', 'so its new value counts');

SKIP: {
    skip 'psql binds parameters from version 16', 2 if $cluster->query('SHOW server_version_num') < 160000;
    my $BOUND = 'SELECT count(*) FROM sales WHERE id <= $1 \bind';
    is(settled("$BOUND 30 \\g\n"), '30 kept', 'a plan for the same parameters is kept');
    is(run("$BOUND 40 \\g\n"), '40 planned', 'and is not used for others');
}

$session->query('SET pg_gpu.plan_lifetime = 0');
is(settled($COUNT), '1800 planned', 'a lifetime of zero keeps none');
$session->query('SET pg_gpu.plan_lifetime = 1');
is(after($session, 'SELECT pg_sleep(1.1)'), '1800 planned', 'and a plan ends with its lifetime');

done_testing;
